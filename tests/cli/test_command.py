"""The command's own work: options in, text and statuses out. The engine is a stand-in here."""

import io
import json
import subprocess
import sys
from importlib.metadata import EntryPoint
from types import SimpleNamespace

import pytest

import passblame
from passblame import Outcome, Progress, Request, Verdict, cli
from passblame.errors import SetupError
from passblame.progress import Stage

MODULE = "func.func @main(%a: tensor<2xf32>) -> tensor<2xf32> {\n  return %a : tensor<2xf32>\n}\n"
COMMANDS = """
iree-base-compiler 3.11.0

```
iree-compile m.mlir --iree-hal-target-backends=vmvx --iree-opt-level=O1 -o m.vmfb
iree-run-module --module=m.vmfb --function=main --input="2xf32=1 2" --expected_output="2xf32=1 2"
```
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("FORCE_COLOR", raising=False)
    monkeypatch.delenv("PASSBLAME_DEBUG", raising=False)
    (tmp_path / "m.mlir").write_text(MODULE)
    (tmp_path / "report.md").write_text(f"It fails.\n\n```mlir\n{MODULE}```\n{COMMANDS}")
    return tmp_path


@pytest.fixture
def engine(monkeypatch):
    seen = SimpleNamespace(answer=Outcome.PASS_DIVERGED)

    def bisect(request, **options):
        seen.request, seen.options = request, options
        if options["progress"]:
            options["progress"](Progress(Stage.COMPILE, "compiling"))
        if not isinstance(seen.answer, Outcome):
            raise seen.answer
        return Verdict(outcome=seen.answer, summary="The summary.")

    monkeypatch.setitem(vars(passblame), "bisect", bisect)
    return seen


def test_every_option_reaches_the_request(engine, folder):
    cli.main(
        [
            *("bisect", "--iree", "3.11.0", "m.mlir", "--function", "main", "--input", "-1e3"),
            *("--input=-1", "--expected-output", "-2", "--expected_output=f32=1", "--no-run"),
            *("--timeout", "20", "--releases", "--workarounds", "--pass-pipeline", "p(cse)"),
            *("--also-target", "cuda,vmvx", "--also-target=rocm", "--control", "m.mlir"),
            *("--control-flags", "--iree-b --iree-c='x y'", "--control-flags=--iree-d"),
            *("--control-iree", "3.10"),
            *("--trust", "--iree-env", "env", "--", "--iree-a", "--json", "--input", "1"),
        ]
    )
    assert engine.request == Request(
        module=folder / "m.mlir",
        iree="3.11.0",
        flags=["--iree-a", "--json", "--input", "1"],
        function="main",
        inputs=["-1e3", "-1"],
        expected_outputs=["-2", "f32=1"],
        run=False,
        timeout=20,
        releases=True,
        workarounds=True,
        pass_pipeline="p(cse)",
        also_targets=["cuda", "vmvx", "rocm"],
        control=folder / "m.mlir",
        control_flags=["--iree-b", "--iree-c=x y", "--iree-d"],
        control_iree="3.10",
    )
    assert (engine.options["trusted"], str(engine.options["iree_env"])) == (True, "env")


def test_the_defaults(engine, folder):
    cli.main(["bisect", "m.mlir"])
    assert engine.request == Request(module=folder / "m.mlir")
    assert engine.options["trusted"] is False


def test_paths_become_named_files(engine, folder):
    paths = [folder / name for name in ("a/x.npy", "b/x.npy", "a/x.bin", "a/w.irpa")]
    for path in paths:
        path.parent.mkdir(exist_ok=True)
        path.touch()
    values = ["--input=@a/x.npy", "--input=+a/x.npy", "--input=2xi8=@a/x.bin"]
    cli.main(["bisect", "m.mlir", *values, "--expected-output=@b/x.npy", "--parameters=s=a/w.irpa"])
    request = engine.request
    assert request.inputs == ["@x.npy", "+x.npy", "2xi8=@x.bin"]
    assert (request.expected_outputs, request.parameters) == (["@x-2.npy"], ["s=w.irpa"])
    assert request.files == dict(zip(["x.npy", "x-2.npy", "x.bin", "w.irpa"], paths, strict=True))


def test_standard_input(engine, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"ML\xefR")))
    cli.main(["bisect", "-"])
    assert engine.request.module == b"ML\xefR"


@pytest.mark.parametrize("outcome", Outcome)
def test_json_is_alone_on_standard_output(engine, capsys, outcome):
    engine.answer = outcome
    status = cli.main(["bisect", "m.mlir", "--json"])
    assert status == {"no_divergence": 0, "inconclusive": 125}.get(outcome, 1)
    out, err = capsys.readouterr()
    assert (json.loads(out)["schema"], json.loads(out)["outcome"]) == (1, outcome)
    assert "compile: compiling" in err


def test_quiet(engine, capsys):
    cli.main(["bisect", "m.mlir", "--quiet"])
    assert capsys.readouterr() == ("pass_diverged: The summary.\nReport this to IREE.\n", "")


@pytest.mark.parametrize(
    ("error", "status", "message"),
    [
        (passblame.RequestError("No \x1b[2J."), 2, "passblame: No \\x1b[2J."),
        (SetupError("No disk."), 125, "passblame: No disk."),
        (KeyboardInterrupt(), 130, "passblame: interrupted"),
        (KeyError("x"), 125, "passblame: internal error: KeyError"),
    ],
)
def test_errors_are_one_message(engine, capsys, error, status, message):
    engine.answer = error
    assert cli.main(["bisect", "m.mlir", "--json", "-q"]) == status
    out, err = capsys.readouterr()
    assert not out
    assert err.startswith(message)


@pytest.mark.parametrize(
    ("argv", "cause"),
    [
        (["bisect"], "Give a MODULE"),
        (["bisect", "gone.mlir"], "'gone.mlir' cannot be read: No such file"),
        (["bisect", "."], "Is a directory"),
        (["bisect", "m.mlir", "--input=@gone.npy"], "'gone.npy' cannot be read"),
        (["bisect", "m.mlir", "--out", "m.mlir"], "it is a file"),
        (["bisect", "m.mlir", "--iree-opt-level=O3"], "after --"),
        (["bisect", "m.mlir", "--input=2xi8=1", "2"], "needs quotes"),
        (["bisect", "m.mlir", "--input", "--json"], "expected one argument"),
        (["bisect", "-", "--control", "-"], "only one"),
        (["bisect", "m.mlir", "--control-flags", "--iree-a='"], "quotation mark"),
        (["bisekt"], "Did you mean bisect?"),
        (["m.mlir"], "Did you mean bisect?"),
        ([], "usage"),
    ],
)
def test_refusals(engine, capsys, argv, cause):
    with pytest.raises(SystemExit) as stop:
        sys.exit(cli.main(argv))
    out, err = capsys.readouterr()
    assert (stop.value.code, out) == (2, "")
    assert cause in err


def test_a_report_gives_the_request(engine):
    cli.main(["bisect", "--report", "report.md", "--no-fetch"])
    request = engine.request
    assert (request.module.strip(), request.iree) == (MODULE.strip(), "3.11.0")
    assert (list(request.inputs), list(request.expected_outputs)) == (["2xf32=1 2"],) * 2


def test_options_override_a_report(engine):
    options = ["--iree=3.14.0", "--input=2xf32=3", "--", "--iree-hal-target-device=cuda"]
    cli.main(["bisect", "--report", "report.md", "--no-fetch", *options])
    request = engine.request
    assert (request.iree, request.function, request.inputs) == ("3.14.0", "main", ["2xf32=3"])
    assert request.flags == ("--iree-opt-level=O1", "--iree-hal-target-device=cuda")
    assert not request.expected_outputs


def test_a_module_completes_a_report_that_has_none(engine, folder):
    (folder / "report.md").write_text(COMMANDS)
    assert cli.main(["bisect", "--report", "report.md", "--no-fetch"]) == 2
    assert cli.main(["bisect", "--report", "report.md", "--no-fetch", "m.mlir"]) == 1
    assert (engine.request.module, engine.request.iree) == (folder / "m.mlir", "3.11.0")


def test_read_report(capsys):
    assert cli.main(["read-report", "report.md", "--json", "--no-fetch"]) == 0
    assert json.loads(capsys.readouterr().out)["inputs"] == ["2xf32=1 2"]
    assert cli.main(["read-report", "report.md", "--no-fetch"]) == 0
    assert "'2xf32=1 2'" in capsys.readouterr().out


def test_registered_commands_are_listed_and_loaded_on_demand(monkeypatch, capsys):
    targets = {"count": "builtins:len", "broken": "not_installed:main"}
    entries = {name: EntryPoint(name, target, "") for name, target in targets.items()}
    monkeypatch.setattr(cli, "_registered", lambda: entries)
    assert cli.main(["count", "a", "--", "b"]) == 3
    assert cli.main(["--help"]) == 0
    assert "\n  broken " in capsys.readouterr().out


def test_help_loads_no_library():
    code = (
        "import sys; from passblame.cli import main; main(['--help']); main(['--version'])\n"
        "import passblame.cli.bisect\n"
        "print({'pydantic', 'numpy', 'service', 'worker', 'iree'} & set(sys.modules))"
    )
    out = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert "\n  serve " in out
    assert out.endswith("set()\n")


def test_a_reports_date_gives_the_candidates(engine, folder):
    (folder / "report.md").write_text(MODULE)
    cli.main(["bisect", "--report", "report.md", "--no-fetch", "--report-date", "2025-01-20"])
    assert engine.request.candidates == ("3.1.0", "3.2.0")


def test_thresholds_and_a_symptom_reach_the_request(engine):
    options = ["--expected_f32_threshold=0.5", "--expected-rtol", "0", "--symptom", "hang"]
    cli.main(["bisect", "m.mlir", *options, "--candidates", "3.1,3.2"])
    request = engine.request
    assert (request.expected_f32_threshold, request.expected_rtol) == (0.5, 0)
    assert (request.symptom, request.candidates) == ("hang", ["3.1", "3.2"])


def test_a_second_function_is_refused_with_the_reason(capsys):
    with pytest.raises(SystemExit, match="2"):
        cli.main(["bisect", "m.mlir", "--function=step", "--input=1", "--function=step"])
    assert "passblame makes one call" in capsys.readouterr().err
