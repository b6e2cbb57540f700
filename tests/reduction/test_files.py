"""The files that go with a reduced request, run by the real `lit`, `filecheck` and shell."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import passblame
from passblame.compiler.toolchain import release
from passblame.model.findings import Finding, Kind
from passblame.reduction.regression import _checks, _file, _whole
from passblame.render.fault_script import fault_script
from passblame.render.issue import issue
from passblame.reports import read_report
from passblame.verdict import Evidence, Failure, Outcome, Reduced, Releases, Verdict
from tests.analysis.support import CASES, label

BIN = Path(sys.executable).parent
CONFIG = """\
import lit.formats
config.name, config.suffixes = "passblame", [".mlir"]
config.test_format = lit.formats.ShTest()
config.substitutions.append(("FileCheck", "filecheck"))
"""


def run(command, folder, version="3.14.0"):
    chain = release(version)
    tools = [chain.tool(name).parent for name in ("iree-compile", "iree-run-module")]
    path = os.pathsep.join(map(str, [*tools, BIN, os.environ["PATH"]]))
    environment = {**os.environ, "PATH": path}
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)


def lit(folder, version="3.14.0"):
    (folder / "lit.cfg.py").write_text(CONFIG)
    return run([BIN / "lit", "--verbose", "test.mlir"], folder, version).stdout


def reduced_in(folder, name):
    case = label(name)
    keys = ("iree", "flags", "function", "inputs", "pass_pipeline")
    fields = {key: case[key] for key in keys if key in case}
    module = CASES / name / "input.mlir"
    request = passblame.Request(module=module, reduce=True, reduce_seconds=0.001, **fields)
    return passblame.bisect(request, out=folder)


@pytest.fixture(scope="module")
def wrong_size(tmp_path_factory):
    folder = tmp_path_factory.mktemp("out")
    return reduced_in(folder, "sizes/int-range-select-folded-size"), folder


@pytest.mark.slow
def test_the_script_fails_until_the_fault_is_fixed(wrong_size):
    _, folder = wrong_size
    assert run(["./check.sh"], folder, "3.0.0").returncode == 1
    assert run(["./check.sh"], folder).returncode == 0


@pytest.mark.slow
def test_the_issue_reads_back_to_the_same_verdict(wrong_size):
    verdict, folder = wrong_size
    again = passblame.bisect(read_report((folder / "issue.md").read_text()).to_request())
    assert (again.iree, again.outcome, again.culprit.name) == (
        "3.0.0",
        "pass_diverged",
        verdict.culprit.name,
    )


@pytest.mark.slow
def test_the_test_holds_the_right_results_and_fails_until_they_come(wrong_size):
    _, folder = wrong_size
    assert "// TODO: The right IR cannot be stated" in (folder / "test.mlir").read_text()
    printed = lit(folder, "3.0.0")
    assert "FAIL: passblame :: test.mlir" in printed
    assert "[SUCCESS]" in printed
    assert "PASS: passblame :: test.mlir" in lit(folder)


@pytest.mark.parametrize(("given", "result"), [(24, "FAIL"), (48, "PASS")])
def test_a_wrong_constant_fails_the_test(tmp_path, given, result):
    ir = "func.func @f() -> index {{\n  %0 = arith.constant {} : index\n  return %0 : index\n}}\n"
    finding = Finding(Kind.BINDING_SIZE, "here", 48, 24, "6 x 8 bytes")
    verdict = Verdict(outcome=Outcome.PASS_DIVERGED, summary="", findings=(finding,))
    checks = list(_checks(verdict, ir.format(6), ir.format(24)))
    text = _file(verdict, ["iree-opt %s | FileCheck %s"], checks, ir.format(given))
    (tmp_path / "test.mlir").write_text(text)
    assert f"{result}: passblame :: test.mlir" in lit(tmp_path)


def test_a_count_over_the_limit_is_forbidden_only_as_the_count():
    finding = Finding(Kind.WORKGROUP_COUNT, "here", "at most 65535", 75000, "")
    verdict = Verdict(outcome=Outcome.PASS_DIVERGED, summary="", findings=(finding,))
    after = "%n = arith.constant 75000 : index\niree_codegen.workgroup_count_hint(75000, 2)\n"
    assert list(_checks(verdict, "", after))[-1] == "// CHECK-NOT: workgroup_count_hint(75000, 2)"


@pytest.mark.slow
def test_a_crash_fails_the_test_and_the_script_until_it_is_fixed(tmp_path):
    reduced_in(tmp_path, "crashes/gather-scalar-operand-crash")
    for version, result, status in (("3.11.0", "FAIL", 1), ("3.14.0", "PASS", 0)):
        assert f"{result}: passblame :: test.mlir" in lit(tmp_path, version)
        assert run(["./check.sh"], tmp_path, version).returncode == status


def test_a_run_that_hangs_gets_a_time_limit():
    failure = Failure(stage="run", kind="hang", message="", signature="run: hang")
    verdict = Verdict(outcome=Outcome.RUNTIME_DIVERGED, summary="", failure=failure)
    sizes = {"ops_before": 2, "ops_after": 2}
    reduced = Reduced(module="", iree="3.3.0", flags=(), timeout=15, summary="", **sizes)
    runs, _ = _whole(verdict, reduced)
    assert [run.split()[:2] for run in runs] == [["iree-compile", "%s"], ["timeout", "15"]]


def test_a_reporters_string_is_no_directive(tmp_path):
    module = (
        'func.func @f() attributes {a = "RUN: touch made", b = "CHECK: no END."} {\n  return\n}\n'
    )
    verdict = Verdict(outcome=Outcome.PASS_FAILED, summary="It says\nRUN: touch made")
    text = _file(verdict, ["iree-opt %s | FileCheck %s"], ["// CHECK: touch made"], module)
    (tmp_path / "test.mlir").write_text(text)
    assert "PASS: passblame :: test.mlir" in lit(tmp_path)
    assert not list(tmp_path.rglob("made"))


MODULE = "func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {\n  return %x : tensor<2xf32>\n}"
VMVX = ("--iree-hal-target-backends=vmvx",)
CALL = {"function": "main", "inputs": ("2xf32=1",), "expected_outputs": ("2xf32=3",)}


def reduced_with(**fields):
    usual = {"module": MODULE, "iree": "3.9.0", "flags": VMVX, "timeout": 300}
    return Reduced(**usual | fields, ops_before=9, ops_after=2, summary="")


@pytest.mark.parametrize(
    "fields",
    [
        {},
        {"inputs": ("2xf32=1 -2", "7"), "expected_outputs": ("2xf32=3",), "function": "main"},
        {**CALL, "expected_f32_threshold": 0.5},
        {**CALL, "timeout": 12.5, "run": False, "symptom": "error: it's 'odd'"},
        {"function": "main", "run": False},
        {**CALL, "inputs": ("4xi4=21 43",), "expected_outputs": ("2xi4=54",)},
        {"pass_pipeline": "builtin.module(func.func(cse))", "flags": ()},
        {
            **CALL,
            "pass_pipeline": "builtin.module(cse)",
            "flags": ("--iree-gpu-test-target=sm_80",),
        },
    ],
)
def test_the_issue_holds_the_whole_request_and_its_findings_add_nothing(fields):
    reduced = reduced_with(**fields)
    verdict = Verdict(
        outcome=Outcome.UNEXPLAINED,
        summary="Ask @someone. With the input 2xf32=5 6 it crashes, and should be 2xf32=7 8. "
        "It fails with --iree-opt-level=O3 on IREE 3.4.0.",
        evidence=Evidence(excerpt="@@ -1 +1 @@\n" + MODULE.replace("2x", "4x")),
        releases=Releases(last_good="3.2.0", first_bad="3.3.0", fixed_in="3.11.0"),
    )
    text = issue(verdict, reduced, verdict, "local-task")
    read = read_report(text).to_request()
    assert "`@someone`" in text
    assert ("may refuse values" in text) == ("i4" in str(fields))
    assert read.module.strip() == MODULE
    for name in (Reduced.model_fields.keys() & vars(read).keys()) - {"module", "files"}:
        assert getattr(read, name) == getattr(reduced, name), name


def test_the_issue_shows_the_error_and_says_when_iree_is_not_at_fault():
    failure = Failure(stage="run", kind="error", message="OUT_OF_RANGE; too far", signature="")
    verdict = Verdict(outcome=Outcome.INPUT_AT_FAULT, summary="", failure=failure)
    text = issue(verdict, reduced_with(**CALL), verdict, "local-task")
    assert "OUT_OF_RANGE; too far" in text
    assert "not in IREE" in text
    assert "not in IREE" in _file(verdict, [], [], MODULE)


def test_the_tool_is_not_run_without_the_inputs_that_it_needs():
    failure = Failure(stage="run", kind="crash", message="", signature="")
    verdict = Verdict(outcome=Outcome.UNEXPLAINED, summary="", failure=failure)
    assert "iree-run-module" in fault_script(verdict, reduced_with(**CALL))
    assert "iree-run-module" not in fault_script(verdict, reduced_with(function="main"))


@pytest.mark.parametrize(("on_sync", "status"), [("OUT_OF_RANGE", 1), ("NOT_FOUND", 125)])
def test_the_script_asks_local_sync_for_a_cause_that_local_task_lost(tmp_path, on_sync, status):
    failure = Failure(stage="run", kind="error", message="OUT_OF_RANGE; too far", signature="")
    verdict = Verdict(outcome=Outcome.RUNTIME_DIVERGED, summary="", failure=failure)
    scripts = {
        "check.sh": fault_script(verdict, reduced_with(**CALL)),
        "iree-compile": "#!/bin/sh\n",
        "iree-run-module": f"#!/bin/sh\ncase $1 in *sync) echo {on_sync};; *) echo ABORTED;; esac"
        "\nexit 1\n",
    }
    for name, text in scripts.items():
        (tmp_path / name).write_text(text)
        (tmp_path / name).chmod(0o755)
    assert run(["env", "IREE_TOOLS=.", "./check.sh"], tmp_path).returncode == status


def test_a_bare_list_of_passes_is_given_to_iree_opt_as_a_pipeline(tmp_path):
    verdict = Verdict(outcome=Outcome.PASS_DIVERGED, summary="")
    runs, checks = _whole(verdict, reduced_with(pass_pipeline="func.func(cse)", flags=()))
    (tmp_path / "test.mlir").write_text(_file(verdict, runs, checks, MODULE))
    assert "PASS: passblame :: test.mlir" in lit(tmp_path)
    assert "passes in spite of the fault" in checks[1]


@pytest.mark.slow
def test_a_buffer_over_the_limit_fails_the_test(tmp_path):
    reduced_in(tmp_path, "origins/hoisted-stack-buffer-petabytes")
    assert "CHECK-NOT: excluded string found" in lit(tmp_path, "3.11.0")


@pytest.mark.slow
def test_where_a_pass_may_be_right_to_fail_the_source_is_compiled_too(tmp_path):
    reduced_in(tmp_path, "origins/sort-copied-to-the-stack")
    test = tmp_path / "test.mlir"
    assert "reduced.mlir:" in (tmp_path / "issue.md").read_text()
    assert "exceeded stack allocation limit" in lit(tmp_path)
    test.write_text(test.read_text().partition("\n")[2])
    assert "exceeded stack allocation limit" in lit(tmp_path)
