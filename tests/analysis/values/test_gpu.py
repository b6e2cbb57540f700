"""GPU kernels, with no GPU: real faults, planted ones, and Mesa's lavapipe as a second opinion."""

import os
import re
import subprocess
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import pytest

from passblame import Request
from passblame.analysis import analyse_job
from passblame.analysis.facts import compile_once, gather
from passblame.analysis.residue import what_is_left
from passblame.analysis.values.reporting import beyond_the_ir, sentence
from passblame.analysis.values.standing_in import by_dispatch, last_forms
from passblame.compiler.flags import retarget
from passblame.intake import prepare
from passblame.model.findings import Finding, Kind
from passblame.model.values import CompareDispatches, CompareValues, JudgeValues
from passblame.render import terminal
from passblame.sandbox.reader import Reader
from tests.analysis.support import CASES, assert_as_labelled, bisect, cases, label
from tests.analysis.values.test_snapshots import CDNA, CUDA, VULKAN, case, programs

LAVAPIPE = next(Path("/usr/share/vulkan/icd.d").glob("lvp_icd*.json"), None)
RIGHT_IR = "gpu/vulkan-right-spirv-stale-accumulator"


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=[pytest.mark.slow] * (label(name)["iree"] != "3.14.0"))
        for name in cases("gpu", "gpu-healthy")
    ],
)
def test_a_case_gets_its_label_with_no_expected_output(name):
    verdict = assert_as_labelled(name, expected_outputs=())
    assert "by executing the IR on the CPU" in " ".join(verdict.explanation)


def test_a_race_names_both_threads_the_element_and_both_ops():
    assert re.search(
        r"thread \d+ of workgroup 0 reads element \[0, 0\] of its result 0 "
        r"\(iree_linalg_ext\.topk\), and thread 0 writes it \(linalg\.fill\)",
        terminal(bisect("gpu/cuda-topk-run-by-every-thread")),
    )


def test_a_right_last_ir_points_to_the_driver():
    assert "look to its driver" in " ".join(bisect(RIGHT_IR).explanation)


def test_expected_outputs_are_held_against_the_executed_ir():
    verdict = bisect(RIGHT_IR, flags=CUDA, expected_outputs=["3x7xf32=999"])
    assert (verdict.outcome, verdict.findings[0].expected) == ("input_at_fault", "999")


@contextmanager
def compiled(folder, module, flags, release="3.14.0"):
    job = prepare(Request(module=module, iree=release, flags=flags), folder)
    with Reader(job.tools) as reader:
        yield gather(job, compile_once(job), reader)


def with_change(facts, path, pattern, replacement):
    """What the dispatches come to, once the kernel's snapshot is changed."""
    text, changes = re.subn(pattern, replacement, path.read_text())
    assert changes
    changed = facts.job.tools.folder / "changed.mlir"
    changed.write_text(text)
    sources = facts.programs.sources
    reference = by_dispatch(facts.evaluations[0].reference, sources)
    return facts.reader.ask(CompareDispatches(reference, replace(sources, kernels=(changed,))))


def last_of(facts):
    return last_forms(facts.programs).kernels[0]


def test_a_missing_barrier_is_a_race_though_threads_in_step_hide_it(tmp_path):
    with compiled(tmp_path, case("cuda-ragged"), CUDA) as facts:
        found = with_change(facts, last_of(facts), r'.*"nvvm\.barrier".*\n', "").wrong.finding
    assert found.kind == "race"
    assert re.search(r"reads element \d+ of the shared memory .* writes it", found.message)


def test_a_shuffle_with_another_partner_gives_a_wrong_sum(tmp_path):
    with compiled(tmp_path, case("cuda-dynamic"), CUDA) as facts:
        found = with_change(facts, last_of(facts), "shfl_kind<bfly>", "shfl_kind<up>").wrong.finding
    assert found.kind == "wrong_value"


@pytest.mark.slow
def test_a_copy_that_nothing_waits_for_leaves_its_target_undefined(tmp_path):
    with compiled(tmp_path, case("cuda-async"), CUDA, "3.5.0") as facts:
        waits = r'.*"nvvm\.cp\.async\.wait\.group".*\n'
        assert with_change(facts, last_of(facts), waits, "").wrong.finding.observed == "undefined"


def negation(size):
    type_ = f"tensor<{size}xf32>"
    body = f"%r = arith.negf %x : {type_}\nreturn %r : {type_}"
    return f"func.func @main(%x: {type_}) -> {type_} {{\n{body}\n}}"


@pytest.mark.parametrize(
    ("pattern", "replacement", "said"),
    [
        (
            r'"llvm\.return"\(%\d+\)',
            '%one = "llvm.mlir.constant"() <{value = 1 : i32}> : () -> i32\n"llvm.return"(%one)',
            "llvm.return gives the error status 1, which stops the run",
        ),
        (
            "= 4 : i(64|ndex)",
            r"= 0 : i\1",
            "llvm.br repeats a loop for ever, whose counter comes back to 0",
        ),
    ],
)
def test_a_cpu_kernel_that_does_not_finish_is_a_fault(tmp_path, pattern, replacement, said):
    with compiled(tmp_path, negation(100), ["--iree-hal-target-backends=llvm-cpu"]) as facts:
        found = with_change(facts, last_of(facts), pattern, replacement).wrong.finding
    assert found.kind == "halt"
    assert found.message.endswith(said)


def said_of(facts, dispatches):
    evaluations = [replace(facts.evaluations[0], dispatches=dispatches)]
    return " ".join([sentence(evaluations), *beyond_the_ir(facts.job, evaluations)])


def test_a_write_outside_its_buffer_is_a_fault_though_every_value_is_right(tmp_path):
    with compiled(tmp_path, negation(100), CUDA) as facts:
        found = with_change(facts, last_of(facts), "= 100 : i32", "= 128 : i32").wrong.finding
        sources = facts.programs.sources
        reference = replace(by_dispatch(facts.evaluations[0].reference, sources), dispatch=0)
        strayed = replace(sources, kernels=(tmp_path / "changed.mlir",))
        before, after = (
            facts.reader.ask(JudgeValues(reference, strayed, program))
            for program in (last_forms(facts.programs), strayed)
        )
    assert found.message.endswith("llvm.store writes element 100 of a buffer that has 100")
    assert (before.finding, before.reason, after.finding) == (None, None, found)


def test_a_kernel_that_fills_only_part_of_its_result_may_not_stray_either(tmp_path):
    module = """func.func @main(%x: tensor<2x100xf32>, %y: tensor<2x28xf32>) -> tensor<2x128xf32> {
      %r = tensor.concat dim(1) %x, %y : (tensor<2x100xf32>, tensor<2x28xf32>) -> tensor<2x128xf32>
      return %r : tensor<2x128xf32>
    }"""
    store = r'"llvm\.store"\((%\w+), (%\w+)\)(.*(!llvm\.ptr<\d>).*)'
    far = "<{elem_type = f32, noWrapFlags = 0 : i32, rawConstantIndices = array<i32: 100000>}>"
    twice = rf'\g<0>\n%far = "llvm.getelementptr"(\2) {far} : (\4) -> \4\n"llvm.store"(\1, %far)\3'
    with compiled(tmp_path, module, CUDA) as facts:
        wrong = with_change(facts, last_of(facts), store, twice).wrong
    assert (wrong.number, wrong.finding.rule) == (0, "write-outside")


@pytest.mark.slow
def test_a_kernel_that_does_not_end_within_the_budget_gets_no_all_clear(tmp_path):
    sums = """func.func @main(%x: tensor<1000xf32>, %zero: tensor<f32>) -> tensor<f32> {
      %r = linalg.reduce { arith.addf } ins(%x : tensor<1000xf32>) outs(%zero : tensor<f32>)
        dimensions = [0]
      return %r : tensor<f32>
    }"""
    with compiled(tmp_path, sums, ["--iree-hal-target-backends=llvm-cpu"]) as facts:
        dispatches = with_change(facts, last_of(facts), "= 1000 : i", "= 1000000000000 : i")
    overrun = replace(facts.evaluations[0], dispatches=dispatches)
    conclusion = what_is_left(replace(facts, evaluations=(overrun,)))
    assert conclusion.outcome == "inconclusive"
    assert "did not end within passblame's budget" in conclusion.summary


def test_a_kernel_that_branches_on_an_undefined_value_gets_no_all_clear(tmp_path):
    with compiled(tmp_path, negation(100), ["--iree-hal-target-backends=llvm-cpu"]) as facts:
        poison = r'%p = "llvm.mlir.poison"() : () -> i1\n"llvm.cond_br"(%p'
        dispatches = with_change(facts, last_of(facts), r'"llvm\.cond_br"\(%\d+', poison)
    astray = replace(facts.evaluations[0], dispatches=dispatches)
    conclusion = what_is_left(replace(facts, evaluations=(astray,)))
    assert conclusion.outcome == "inconclusive"
    assert "depends on an undefined value" in conclusion.summary


def test_no_release_is_cleared_of_a_fault_in_a_kernel_that_it_could_not_execute(tmp_path):
    fault = Finding(Kind.HALT, "dispatch k", None, None, "", dispatch="k")
    whole, in_part = (
        analyse_job(prepare(Request(module=negation(8), flags=flags, run=False), tmp_path / name))
        for name, flags in (("cuda", CUDA), ("vmvx", ["--iree-hal-target-backends=vmvx"]))
    )
    assert whole.verdict.outcome == in_part.verdict.outcome == "no_divergence"
    assert (whole.passes_over(fault), in_part.passes_over(fault)) == (False, True)


def test_a_sample_of_workgroups_is_said_to_be_one_and_must_write_something(tmp_path):
    with compiled(tmp_path, negation(1 << 18), CUDA) as facts:
        healthy = said_of(facts, facts.evaluations[0].dispatches)
        idle = said_of(facts, with_change(facts, last_of(facts), r'.*"llvm\.store".*\n', ""))
    assert "rests on a sample, such as 16 of the 2,048 workgroups" in healthy
    assert "the workgroups that were executed change no element" in idle
    assert "driver" in healthy
    assert "driver" not in idle


def test_a_cheap_kernel_is_executed_whole_so_an_element_that_it_leaves_out_shows(tmp_path):
    with compiled(tmp_path, negation(2000), CUDA) as facts:
        healthy = facts.evaluations[0].dispatches
        wrong = with_change(facts, last_of(facts), "= 2000 : i", "= 1999 : i").wrong
    assert (healthy.compared, healthy.sampled) == (1, ())
    assert (wrong.finding.observed, wrong.finding.elements.wrong) == ("undefined", 1)
    assert wrong.finding.where.endswith("element [1999]")


def test_workgroups_that_take_several_turns_keep_nothing_from_the_last(tmp_path):
    rows = "tensor<200x300xi32>"
    module = f"""func.func @main(%new: {rows}, %at: tensor<200xi32>, %old: {rows}) -> {rows} {{
      %r = iree_linalg_ext.scatter dimension_map = [0] unique_indices(true)
        ins(%new, %at : {rows}, tensor<200xi32>) outs(%old : {rows}) {{
      ^bb0(%x: i32, %unused: i32):
        iree_linalg_ext.yield %x : i32
      }} -> {rows}
      return %r : {rows}
    }}"""
    with compiled(tmp_path, module, CDNA) as facts:
        dispatches = facts.evaluations[0].dispatches
    assert (dispatches.compared, dispatches.wrong, dispatches.sampled) == (1, None, ())


def renumbered(text, op, number):
    """Each workgroup takes another's place: `op` of its own id and the number."""
    constant = f'%k = "llvm.mlir.constant"() <{{value = {number} : i32}}> : () -> i32'
    new = rf'%id = \2\n{constant}\n\1 = "{op}"(%id, %k) : (i32, i32) -> i32'
    return re.sub(r'(%\d+) = ("nvvm\.read\.ptx\.sreg\.ctaid\.x".*)', new, text)


def test_a_snapshot_whose_sample_misses_the_wrong_elements_is_executed_whole(tmp_path):
    with compiled(tmp_path, negation(1 << 18), CUDA) as facts:
        text, sources = last_of(facts).read_text(), facts.programs.sources
        wrong, right = tmp_path / "wrong.mlir", tmp_path / "right.mlir"
        wrong.write_text(renumbered(text, "llvm.and", 0).replace("llvm.fneg", "llvm.intr.fabs"))
        right.write_text(renumbered(text, "llvm.xor", 4))
        reference = replace(by_dispatch(facts.evaluations[0].reference, sources), dispatch=0)
        observed, earlier = (replace(sources, kernels=(path,)) for path in (wrong, right))
        before, after = (
            facts.reader.ask(JudgeValues(reference, observed, one)) for one in (earlier, observed)
        )
    assert (before.finding, before.reason, after.finding.kind) == (None, None, "wrong_value")


def test_a_pipeline_that_the_table_lacks_is_unknown(tmp_path):
    with compiled(tmp_path, case("cuda-ragged"), CUDA) as facts:
        configured = facts.compilation.phases["executable-configurations"]
        dispatches = with_change(
            facts, configured, r"#iree_gpu\.pipeline<TileAndFuse>", "#iree_codegen.no_pipeline"
        )
    assert (dispatches.compared, dispatches.wrong) == (0, None)
    assert "does not know the stages" in dispatches.reasons[0]


@pytest.mark.slow
@pytest.mark.parametrize(
    "module",
    [
        *programs("bytes floats functions integers ordering windows long-rows"),
        *(path / "input.mlir" for path in sorted(CASES.glob("gpu/vulkan-[ber]*"))),
    ],
    ids=lambda path: path.parent.name if path.stem == "input" else path.stem,
)
def test_lavapipe_gives_what_the_spirv_is_executed_to_even_where_that_is_wrong(module, tmp_path):
    if LAVAPIPE is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("lavapipe is not installed")
    # lavapipe drops an access to a word that lies only in part inside its binding.
    with compiled(tmp_path, module.read_text().replace("<7xi8>", "<8xi8>"), VULKAN) as facts:
        (evaluation,) = facts.evaluations
        tool = facts.job.tools.toolchain.tool("iree-run-module")
        command = [tool, "--device=vulkan", f"--module={facts.compilation.module}"]
        command += ["--function=main", *(f"--input={one}" for one in evaluation.call.inputs)]
        returned = module.read_text().split("return")[-1].count("%")
        names = [f"lavapipe-{number}.npy" for number in range(returned)]
        command += [f"--output=@{name}" for name in names]
        environment = os.environ | {"VK_ICD_FILENAMES": str(LAVAPIPE)}
        subprocess.run(command, cwd=tmp_path, env=environment, check=True, capture_output=True)
        ours = replace(evaluation.reference, program=last_forms(facts.programs), rewritten=None)
        compared = facts.reader.ask(CompareValues(ours, tuple(f"@{name}" for name in names)))
    assert (compared.finding, compared.unknown) == (None, 0)
    assert compared.compared


@pytest.mark.slow
@pytest.mark.parametrize("target", ["cuda", "rocm", "vulkan-spirv"])
def test_the_healthy_cases_raise_no_alarm_and_their_kernels_are_executed(target, tmp_path):
    kernels = left_out = 0
    for number, name in enumerate(cases("healthy")):
        own = label(name)
        fields = {key: own[key] for key in ("iree", "function", "inputs") if key in own}
        flags = retarget(own["flags"], target, own["iree"])
        request = Request(module=CASES / name / "input.mlir", flags=flags, **fields)
        analysis = analyse_job(prepare(request, tmp_path / str(number)))
        verdict = analysis.verdict
        if verdict.failure and verdict.failure.stage == "compile":
            continue
        assert verdict.outcome == "no_divergence", verdict.summary
        (evaluation,) = analysis.facts.evaluations
        kernels += evaluation.dispatches.kernels if evaluation.dispatches else 0
        left_out += evaluation.dispatches.left_out if evaluation.dispatches else 0
    assert left_out <= 0.05 * kernels > 0
