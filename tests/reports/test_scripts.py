import textwrap

import pytest

from passblame.reports import read_report
from tests.reports.support import BAD, CPU, GENERIC, GOOD, fence

COMPILE = f'ireec.compile_str(SRC, target_backends=["llvm-cpu"], extra_args=["{GENERIC}"])\n'
SCRIPT = f'import iree.compiler as ireec\n\nSRC = """\n{BAD}"""\n\nvmfb = {COMPILE}'


@pytest.mark.parametrize(
    "text",
    [
        fence(SCRIPT, "python"),
        fence(SCRIPT),
        f"My script is\n{SCRIPT}It aborts, and I don't know why.",
        fence(f"!pip install iree-base-compiler\n{SCRIPT}", "py"),
        fence(f"python - <<'EOF'\n{SCRIPT}EOF", "sh"),
        fence(f"{SCRIPT}Traceback (most recent call last):\n  File 'a.py', line 3\n", "python"),
        fence(f"SRC = r'''{BAD}'''\n{COMPILE}"),
        fence(f"SRC = {BAD!r}\n{COMPILE}", "python"),
        fence(f'SRC = b"""{BAD}"""\n{COMPILE}', "python"),
        fence(">>> " + f'SRC = """{BAD}"""'.replace("\n", "\n... ") + f"\n>>> {COMPILE}"),
        fence(
            "def main():\n"
            + textwrap.indent(f'SRC = textwrap.dedent("""\\\n{BAD}""").strip()\n{COMPILE}', "    ")
        ),
        fence(
            'N = 2 * 2\nSRC = f"""'
            + BAD.replace("{", "{{").replace("}", "}}").replace("<4", "<{N}")
            + f'"""\n{COMPILE}',
            "python",
        ),
        fence(
            'SRC = """'
            + BAD.replace("{", "{{").replace("}", "}}").replace("<4", "<{n}")
            + f'""".format(n=4)\n{COMPILE}',
        ),
        fence(f'compile_str("""{BAD}""", extra_args="{CPU} {GENERIC}".split())'),
        fence(
            f'SRC = """{BAD}"""\nflags = ["{CPU}"]\nflags.append("{GENERIC}")\n'
            "compile_str(SRC, extra_args=flags)"
        ),
        fence(
            f'import subprocess\nopen("a.mlir", "w").write("""{BAD}""")\nFLAGS = ["{CPU}"]\n'
            f'subprocess.run(["iree-compile", str(path), *FLAGS, "{GENERIC}", "-o", out])'
        ),
        fence(f'import os\nSRC = """{BAD}"""\nos.system("iree-compile a.mlir {CPU} {GENERIC}")'),
        fence(BAD) + fence(COMPILE.replace("compile_str(SRC", 'compile_file("a.mlir"'), "python"),
        fence(
            f'WORKS = """{GOOD}"""\nFAILS = """{BAD}"""\nfor SRC in (WORKS, FAILS):\n    {COMPILE}'
        ),
        fence(
            f'# fine\nA = """{GOOD}"""\n# aborts\nB = """{BAD}"""\n'
            f"def build(SRC):\n    return {COMPILE}build(A)\nbuild(B)",
            "python",
        ),
        fence(
            f'A = """{GOOD}"""\nB = """{BAD}"""\n'
            + COMPILE.replace("SRC", "A").replace("generic", "host").replace("\n", "  # ok\n")
            + COMPILE.replace("SRC", "B").replace("\n", "  # crashes\n")
        ),
    ],
    ids=range(21),
)
def test_finds_the_module_and_flags(text):
    report = read_report(text)
    assert (report.module, report.flags) == (BAD, (CPU, GENERIC))


@pytest.mark.parametrize(
    ("call", "inputs"),
    [
        ("m.main(np.array([[1, -2]], dtype=np.int32))", ["1x2xi32=1 -2"]),
        ('ctx.modules.module["main"](np.ones((2, 3), np.float32))', ["2x3xf32=1"]),
        ("x = np.arange(4).reshape(2, -1).astype('int8')\nf = m['main']\nf(x)", ["2x2xi8=0 1 2 3"]),
        ("m.main(np.full(3, 0.5), np.int32(7))", ["3xf64=0.5", "i32=7"]),
        ("m.main(np.random.rand(5, 2).astype(np.float32))", ["5x2xf32=1"]),
        ("m.main(load())", []),
    ],
)
def test_finds_the_call(call, inputs):
    report = read_report(fence(SCRIPT + call, "python"))
    assert (report.function, list(report.inputs)) == ("main", inputs)


def test_the_input_type_becomes_a_flag():
    report = read_report(SCRIPT.replace("SRC,", "SRC, input_type=ireec.InputType.STABLEHLO,"))
    assert "--iree-input-type=stablehlo" in report.flags


def test_a_script_is_never_run(tmp_path):
    canary = tmp_path / "ran"
    report = read_report(fence(f"{SCRIPT}x = open({str(canary)!r}, 'w').write('x')", "python"))
    assert report.module == BAD
    assert not canary.exists()


def test_a_module_that_only_running_would_give_is_asked_for():
    report = read_report(fence('import a\nSRC = f"func.func @f() {{ {a.body()} return }}"'))
    assert report.module is None
    assert any("builds its module as it runs" in note for note in report.notes)
