import pytest

from passblame.reports import read_report
from tests.reports.support import BAD, CPU, GOOD, fence, module

O3 = "--iree-opt-level=O3"


def commands(name, size, flags=""):
    return (
        f"iree-compile {name}.mlir {CPU} {flags} -o {name}.vmfb\n"
        f"iree-run-module --module={name}.vmfb --function=main --input={size}xi32=1\n"
    )


LABELS = [
    ("This works:", "This fails:"),
    ("### Working case", "### Failing case"),
    ("**Control**", "**Reproducer**"),
    ("For comparison, eight elements:", "Four elements:"),
    ("Eight elements are OK:", "With four elements it doesn't work:"),
    ("No error with this one:", "And the other:"),
    ("The crash goes away with eight:", "Four:"),
    ("<details><summary>good.mlir</summary>", "<details><summary>bad.mlir</summary>"),
    ("eight.mlir \u2705", "four.mlir \u274c"),
    ("Eight gives the right answer.", "Four compiles fine, but gives garbage."),
    ("This one is fine, whereas four aborts:", "This one aborts, while eight is fine:"),
    ("The same program with eight lanes does not abort:", "Steps to reproduce"),
    ("Control (passes)", "Minimal module"),
]


@pytest.mark.parametrize(("works", "fails"), LABELS)
@pytest.mark.parametrize("wrap", [fence, "\n{}\n".format], ids=["fenced", "rendered"])
@pytest.mark.parametrize("order", [1, -1], ids=["control first", "control last"])
def test_the_label_tells_the_failing_module_from_its_control(works, fails, wrap, order):
    report = read_report("\n".join([works + wrap(GOOD), fails + wrap(BAD)][::order]))
    assert (report.module, report.control) == (BAD, GOOD)


ERROR = "EXEC @main\nbuffer.c:12: OUT_OF_RANGE; bad range\n"
RESULT = "EXEC @main\nresult[0]: hal.buffer_view\n8xi32=2 2 2 2 2 2 2 2\n"


@pytest.mark.parametrize(
    "text",
    [
        f"a.mlir works but b.mlir does not.\n\na.mlir{fence(GOOD)}b.mlir{fence(BAD)}"
        + fence(commands("a", 8) + commands("b", 4)),
        f"a.mlir{fence(GOOD)}b.mlir{fence(BAD)}"
        + fence(commands("b", 4) + ERROR + commands("a", 8) + RESULT),
        fence(GOOD) + fence(BAD) + fence(commands("a", 8) + RESULT + commands("b", 4) + ERROR),
        fence(GOOD)
        + fence(commands("a", 8))
        + fence(RESULT)
        + fence(BAD)
        + fence(commands("a", 4))
        + fence(ERROR),
        f"{GOOD}\n{commands('a', 8)}{RESULT}\nNow with four.\n{BAD}\n{commands('b', 4)}{ERROR}",
        f"{fence(GOOD)}That runs fine. Now make it four:{fence(BAD)}{fence(commands('b', 4))}",
        f"{fence(GOOD)}{fence(BAD)}The second one aborts.{fence(commands('b', 4))}",
        fence(f"// works\n{GOOD}\n// fails\n{BAD}") + fence(commands("x", 4)),
        fence(f"{GOOD}\n// -----\n\n{BAD}") + fence(commands("x", 4)),
        fence(f"cat > a.mlir <<EOF\n{GOOD}EOF\ncat > b.mlir <<EOF\n{BAD}EOF\n")
        + fence(commands("a", 8).rstrip() + "  # ok\n" + commands("b", 4).rstrip() + "  # aborts"),
        f"Works:{fence(commands('a', 8))}{fence(GOOD)}Fails:{fence(commands('b', 4))}{fence(BAD)}",
        f"Works:{fence(GOOD)}Fails:{fence(BAD)}{fence(commands('a', 8) + commands('b', 4))}",
        f"Fails:{fence(BAD)}Works:{fence(GOOD)}{fence(commands('a', 8) + commands('b', 4))}",
        f"Fails:{fence(BAD)}Works:{fence(GOOD)}Both with{fence(commands('x', 4))}{fence(ERROR)}",
    ],
    ids=range(14),
)
def test_each_module_gets_its_own_commands(text):
    report = read_report(text)
    assert BAD in report.module
    assert GOOD not in report.module
    assert (report.flags, report.inputs) == ((CPU,), ("4xi32=1",))


@pytest.mark.parametrize(
    "text",
    [
        fence(f"# works\n{commands('a', 4)}\n# wrong values\n{commands('a', 4, O3)}"),
        fence(f"# wrong values\n{commands('a', 4, O3)}\n# works\n{commands('a', 4)}"),
        f"This is right:{fence(commands('a', 4))}But not this:{fence(commands('a', 4, O3))}",
        f"{fence(commands('a', 4, O3))}{fence(ERROR)}Workaround:{fence(commands('a', 4))}",
        f"{fence(commands('a', 4, O3))}Without the flag it is fine:{fence(commands('a', 4))}",
        f"This works:{fence(commands('a', 4))}It breaks once I add `{O3}`.",
        f"OK:{fence(commands('a', 4))}Crash:{fence(commands('a', 4, O3).splitlines()[0])}",
        fence(commands("a", 4) + RESULT + commands("a", 4, O3) + ERROR),
        f"{commands('a', 4)}That is fine.\n\n{commands('a', 4, O3)}That aborts.",
        f"- works: `iree-compile a.mlir {CPU}`\n- hangs: `iree-compile a.mlir {CPU} {O3}`\n"
        "\nRun with `iree-run-module --input=4xi32=1`",
        fence(
            f"iree-compile a.mlir {CPU} {O3} -o bad.vmfb\niree-compile a.mlir {CPU} -o good.vmfb\n"
            "iree-run-module --module=good.vmfb --input=4xi32=2\n"
            "iree-run-module --module=bad.vmfb --input=4xi32=1"
        ),
        f"{fence(commands('a', 4, O3))}With `--iree-hal-memoization=false` it works.",
    ],
    ids=range(12),
)
def test_of_two_commands_it_takes_the_failing_one(text):
    report = read_report(fence(BAD) + text)
    assert (report.flags, report.inputs) == ((CPU, O3), ("4xi32=1",))


def test_of_two_runs_it_takes_the_failing_one():
    run = "iree-run-module --module=a.vmfb --function"
    report = read_report(
        fence(module("small") + module("large"))
        + fence(f"iree-compile a.mlir {CPU} -o a.vmfb\n{run}=small\n{RESULT}{run}=large\n{ERROR}")
    )
    assert (report.function, report.flags) == ("large", (CPU,))


def test_a_tie_is_noted_with_what_to_add():
    report = read_report(fence(BAD) + fence(GOOD))
    assert (report.module, report.control) == (BAD, None)
    assert "does not say which fails" in report.notes[0]
    assert "This fails:" in report.notes[0]


def test_the_controls_inputs_are_not_lent_to_a_module_that_they_do_not_fit():
    report = read_report(
        f"a.mlir works:{fence(GOOD)}{fence(commands('a', 8))}b.mlir crashes:{fence(BAD)}"
    )
    assert (report.module, report.flags, report.inputs) == (BAD, (CPU,), ())


@pytest.mark.parametrize(
    "sentence",
    [
        "The first module below runs correctly, the second one aborts.",
        "The former works, the latter does not.",
        "Only the second one fails.",
        "Case A passes and case B crashes.",
        "`@eight` is fine and `four` aborts.",
    ],
)
@pytest.mark.parametrize("layout", ["{0}\n{1}", "{1}\n{0}"], ids=["above", "below"])
def test_one_sentence_may_speak_of_both_modules(sentence, layout):
    works, fails = module("eight", 8), module("four", 4)
    assert read_report(layout.format(sentence, fence(works) + fence(fails))).module == fails


@pytest.mark.parametrize(
    "text",
    [
        f"This fails:{fence(BAD)}The second element is wrong. This works:{fence(GOOD)}",
        f"The model:{fence(GOOD)}I reduced it to this:{fence(BAD)}",
        fence(GOOD) + fence(BAD) + fence(f"{commands('a', 8)}echo $?\n0\n{commands('b', 4)}"),
        fence(GOOD) + fence(BAD) + fence(f"{commands('a', 8)}{commands('b', 4)[:-1]} # SIGSEGV"),
        fence(f'import iree\ncases = {{"ok": """{GOOD}""", "bad": """{BAD}"""}}', "python"),
        fence(f'OK = """{GOOD}"""\nBAD = """{BAD}"""\nfor s in (OK, BAD):\n  compile_str(s)', "py"),
    ],
)
def test_other_signs_of_the_failing_module(text):
    assert read_report(text).module == BAD
