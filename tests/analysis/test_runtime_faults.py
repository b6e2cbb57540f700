"""The real runtime, with its values logged."""

import pytest

import passblame
from tests.analysis.support import assert_as_labelled

SIZED_BY_DATA = """
func.func @main(%n: tensor<i32>, %x: tensor<16xi32>) -> tensor<?xi32> {
  %bits = math.ctpop %n : tensor<i32>
  %read = tensor.extract %bits[] : tensor<i32>
  %size = arith.index_cast %read : i32 to index
  %head = tensor.extract_slice %x[0] [%size] [1] : tensor<16xi32> to tensor<?xi32>
  %sum = arith.addi %head, %head : tensor<?xi32>
  return %sum : tensor<?xi32>
}
"""


def test_a_corrupted_argument_is_followed_from_the_call_to_the_error():
    verdict = assert_as_labelled("runtime/prng-one-lane")
    said = " ".join([verdict.summary, *verdict.explanation])
    assert verdict.summary.startswith("IREE's runtime garbles 64-bit arguments in the call to @")
    assert "(0x80_0000_0040) is 128 * 2^32 + 64" in said
    assert "gives the length in the error" in said
    assert (verdict.findings[0].kind, verdict.findings[0].op) == ("runtime_value", "vm.call")


def test_a_buffer_that_is_lost_in_a_call():
    verdict = assert_as_labelled("runtime/rotating-tables")
    assert verdict.trigger.introduced.startswith("the call to @")


def test_a_fault_at_a_branch_has_no_trigger():
    assert assert_as_labelled("runtime/vm-branch-moves-live-ref").trigger is None


@pytest.mark.slow
def test_a_hang_on_one_device_is_the_runtimes_and_the_other_is_its_workaround():
    verdict = assert_as_labelled("runtime/append-to-empty-hangs", workarounds=True, timeout=6)
    first = verdict.workarounds[0]
    assert (first.tool, first.flags) == ("iree-run-module", ("--device=local-sync",))


@pytest.mark.slow
def test_a_crash_with_no_kernel_running_is_the_runtimes_though_an_input_is_overwritten():
    verdict = assert_as_labelled("runtime/crash-beside-an-overwritten-input")
    assert "no kernel is at fault" in " ".join(verdict.explanation)
    assert [finding.rule for finding in verdict.findings[1:]] == ["input-overwritten"]


def test_a_size_that_depends_on_data_comes_from_the_real_run():
    request = passblame.Request(module=SIZED_BY_DATA, inputs=["i32=127", "16xi32=1"])
    verdict = passblame.bisect(request)
    assert (verdict.outcome, verdict.coverage.unknown) == ("no_divergence", 0)
    assert "The values are those of the real run: 7." in " ".join(verdict.notes)
    assert not any("taken to be" in assumption for assumption in verdict.assumptions)
    assert verdict.dispatches[-1].bindings[-1].shape == "7xi32"
