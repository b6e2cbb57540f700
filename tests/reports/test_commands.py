import pytest

from passblame.reports import read_commands, read_report
from tests.reports.support import BAD, CPU, GENERIC, fence

RUN = "iree-run-module --module=a.vmfb"


@pytest.mark.parametrize(
    "text",
    [
        fence(f"iree-compile {CPU} {GENERIC} a.mlir -o a.vmfb"),
        fence(f"$ iree-compile a.mlir \\  \n> {CPU} \\\n> {GENERIC} > a.vmfb"),
        fence(
            f"(venv) me@box:~/bug$ ../build/tools/iree-compile a.mlir {CPU} {GENERIC} 2>&1 | tee x"
        ),
        fence(f"!iree-compile a.mlir {CPU} {GENERIC} -o=a.vmfb  # --iree-opt-level=O3"),
        fence(f"iree-compile a.mlir\n    {CPU}\n    {GENERIC}\n    -o a.vmfb"),
        fence(
            f"C:\\work> iree-compile.exe C:\\work\\a.mlir ^\n  {CPU} ^\n  {GENERIC} -o out\\a.vmfb"
        ),
        fence(
            f'PS C:\\> & "C:\\My Bin\\iree-compile.exe" ".\\my a.mlir" `\n>> {CPU} `\n>> {GENERIC}'
        ),
        fence(f"iree-compile --iree-hal-target-backends llvm-cpu {GENERIC[1:]} a.mlir"),
        fence(f"iree-compile '{CPU}' --iree-llvmcpu-target-cpu=\"generic\" a.mlir; echo done"),
        fence(f'FLAGS="{CPU} \\\n  {GENERIC}"\niree-compile a.mlir $FLAGS -o a.vmfb'),
        fence(f'FLAGS=(\n  {CPU}\n  {GENERIC}\n)\n"$IREE_COMPILE" a.mlir "${{FLAGS[@]}}"'),
        fence(f"// DEFINE: %{{flags}} = {CPU} {GENERIC}\n// RUN: iree-compile %s %{{flags}}"),
        fence(f"// RUN: (iree-compile %s {CPU} {GENERIC}) | FileCheck %s"),
        fence(f"iree-compile a.mlir {CPU} \\\n  # --iree-opt-level=O3 \\\n  {GENERIC}"),
        fence(f"set F={CPU} {GENERIC}\niree-compile a.mlir %F%"),
        fence(f"cat a.mlir | iree-compile - {CPU} {GENERIC} | {RUN}"),
        fence(f"iree-opt a.mlir --canonicalize | iree-compile - {CPU} {GENERIC}"),
        fence(f"iree-compile --version\nls iree-compiler\niree-compile a.mlir {CPU} {GENERIC}"),
        fence(f"iree-compile a.mlir {CPU} --mlir-print-ir-after-all {GENERIC} 2> dump.txt"),
        fence(f"iree-compile a.mlir {CPU} --iree-hal-dump-executable-files-to /tmp/x {GENERIC}"),
        fence(f"iree-run-mlir --Xcompiler,{CPU} --Xcompiler {GENERIC} a.mlir --device=local-task"),
        fence(
            f"Stack dump:\n0.\tProgram arguments: /v/iree-compile - {CPU} {GENERIC} "
            "--iree-llvmcpu-embedded-linker-path=/v/iree-lld --mlir-print-debuginfo"
        ),
        f"iree-compile crashes. Run `iree-compile a.mlir {CPU} {GENERIC}` to see it.",
        f"Run ```iree-compile a.mlir {CPU} {GENERIC}``` and it's gone.",
        f"I ran iree-compile a.mlir {CPU} {GENERIC}. It didn't finish.",
        f"I ran iree-compile a.mlir {CPU} {GENERIC} yesterday and it crashed.",
        f"Compile (iree-compile a.mlir {CPU} {GENERIC}) first.",
        f"iree-compile a.mlir \\ {CPU} \\ {GENERIC} \\ -o a.vmfb",
        f"iree-compile a.mlir \\\n{CPU} \\\n{GENERIC} -o a.vmfb\nThen it aborts.",
        f"iree-compile a.mlir \u2014{CPU[2:]} --iree-llvmcpu-target-cpu=\u201cgeneric\u201d",
        f"Compiled with `{CPU}` and `{GENERIC}`. `--iree-hal-memoization=false` avoids it.",
        fence(f"{CPU}\n{GENERIC}"),
    ],
)
def test_finds_the_flags(text):
    assert read_report(fence(BAD) + text).flags == (CPU, GENERIC)


@pytest.mark.parametrize(
    ("arguments", "inputs"),
    [
        ('--input="2xi32=1 2" --input=3', ["2xi32=1 2", "3"]),
        ("--input 2xi32=1,2 --input -3", ["2xi32=1,2", "-3"]),
        ("'--input=2x1xf32=[1.5][2]'", ["2x1xf32=[1.5][2]"]),
        ("--input=2xi32=1 -2 --device=local-sync", ["2xi32=1 -2"]),
        ("--input=2xi32=1\\ 2", ["2xi32=1 2"]),
        ('--input="2x2xi32=[1 2]\n  [3 4]" \\\n --input=f32=1', ["2x2xi32=[1 2] [3 4]", "f32=1"]),
        ("--function_input=2xi32=1", ["2xi32=1"]),
        ("--input=@/data/x.npy --input=2xf32=@C:\\data\\y.bin", ["@x.npy", "2xf32=@y.bin"]),
        ("--input=2xi32=1 && echo ok", ["2xi32=1"]),
        ("--input=2xi32=1 2>&1", ["2xi32=1"]),
        ('--input="9xi32=1 2 ..."', []),
        ("--input=$X", []),
    ],
)
def test_finds_the_inputs(arguments, inputs):
    assert list(read_commands(f"{RUN} {arguments}").inputs) == inputs


def test_pasted_commands():
    commands = read_commands(
        f"$ iree-compile a.mlir {CPU} --iree-opt-strip-assertions --compile-to=vm -o a.vmfb\r\n"
        f"$ {RUN} --function f --input=2xi32=1 --expected_output='2xi32=2 2' "
        "--parameters=w=/x/w.irpa"
    )
    assert commands.flags == (CPU, "--iree-opt-strip-assertions")
    assert (commands.function, commands.expected_outputs) == ("f", ("2xi32=2 2",))
    assert commands.parameters == ("w=w.irpa",)
    assert [note[:21] for note in commands.notes] == ["Left out --compile-to"]


def test_pasted_flags_alone():
    assert read_commands(f"{CPU} \\\n{GENERIC}").flags == (CPU, GENERIC)
    mixed = read_commands(f"{CPU} --function=f --input=i32=1")
    assert (mixed.flags, mixed.function, mixed.inputs) == ((CPU,), "f", ("i32=1",))


def test_pasted_text_without_a_command_says_so():
    assert "Found no" in read_commands("make test").notes[0]
    assert read_commands("  ").notes == ()


def test_a_flag_that_the_policy_refuses_is_kept_for_it_to_name():
    flag = "--iree-hal-preprocess-executables-with=sh"
    assert read_commands(f"iree-compile a.mlir {flag}").flags == (flag,)


def test_an_unset_variable_is_noted():
    assert "$FLAGS" in read_commands("iree-compile a.mlir $FLAGS").notes[0]


def test_a_pass_pipeline():
    report = read_report(f"{BAD}\niree-opt --pass-pipeline='builtin.module(cse)' a.mlir")
    assert report.to_request().pass_pipeline == "builtin.module(cse)"


def test_passes_given_as_flags_are_not_dropped_in_silence():
    report = read_report(f"{BAD}\niree-opt --split-input-file --cse a.mlir")
    assert report.pass_pipeline is None
    assert any("--cse" in note and "--pass-pipeline" in note for note in report.notes)


def test_values_in_files_that_are_not_attached_are_left_to_the_defaults():
    report = read_report(f"{BAD}\n{RUN} --input=@x.npy --expected_output=4xi32=2")
    request = report.to_request()
    assert (request.inputs, request.expected_outputs) == ((), ())
    assert any("x.npy" in note and "Attach" in note for note in report.notes)


@pytest.mark.parametrize(
    "obituary",
    [
        "zsh: segmentation fault  {}",
        "[1]    4242 segmentation fault (core dumped)  {}",
        "./repro.sh: line 3: 4242 Aborted                 (core dumped) {}",
        "[1]+  Bus error               {}",
        "fish: Job 1, '{}' terminated by signal SIGSEGV",
    ],
)
def test_a_shells_word_on_a_dead_command_is_no_command(obituary):
    log = obituary.format(RUN)
    report = read_report(fence(BAD) + fence(f"{RUN} --function=main --input=4xi32=1") + fence(log))
    assert (report.function, report.inputs, report.symptom) == ("main", ("4xi32=1",), "run crash")


@pytest.mark.parametrize(
    ("text", "flags"),
    [
        (f"The other path (`{CPU}` with `{GENERIC}`) is unaffected.", ()),
        (f"`{CPU}` without `{GENERIC}` works.", ()),
        (f"It works without `{GENERIC}`.", (GENERIC,)),
        (f"The usual path (`{CPU}`) is broken.", (CPU,)),
    ],
)
def test_loose_flags_count_only_for_the_path_that_fails(text, flags):
    assert read_report(fence(BAD) + text).flags == flags


@pytest.mark.parametrize(
    "text",
    [
        f"{CPU} {GENERIC}\n{RUN} --function=f --input='2xi32=1 2'",
        f"{RUN} --function=f --input='2xi32=1 2'\n{CPU} {GENERIC}",
        f"{RUN} \\\n  --function=f\n  --input='2xi32=1 2'\n\n{CPU}\n{GENERIC}",
        f"iree-compile a.mlir {CPU}\n{GENERIC.replace('=', ' ')}\n--function f --input=2xi32=1 2",
    ],
)
def test_bare_flags_and_commands_both_count(text):
    commands = read_commands(text)
    assert (commands.flags, commands.function) == ((CPU, GENERIC), "f")
    assert commands.inputs == ("2xi32=1 2",)


def test_thresholds_are_taken():
    commands = read_commands(
        f"{RUN} --expected_f16_threshold=0.5 --expected_rtol 1e-2 --equality_mode=exact"
    )
    assert commands.found() == {
        "expected_f16_threshold": 0.5,
        "expected_rtol": 0.01,
        "equality_mode": "exact",
    }


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("--inputs=2xi32=1", "no flag --inputs: did you mean --input?"),
        ("--fuction=f", "no flag --fuction: did you mean --function?"),
        ("--expected_f32_treshold=1", "did you mean --expected_f32_threshold?"),
        ("--expected_f32_threshold=-1", "must be a number from 0 up"),
        ("--function=step --input=1 --function=step --input=2", "makes one call"),
        ("--device=hip --frobnicate", "Left out the run's --device=hip, --frobnicate"),
    ],
)
def test_no_flag_of_a_run_is_dropped_in_silence(arguments, said):
    assert any(said in note for note in read_report(f"{BAD}\n{RUN} {arguments}").notes)
