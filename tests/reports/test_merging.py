"""The one rule for a report and typed fields."""

import pytest

from passblame.reports import Stated, merge, read_report
from tests.reports.support import BAD, CPU, GOOD, fence

VMVX, O2 = "--iree-hal-target-backends=vmvx", "--iree-opt-level=O2"
LOCAL = "--iree-hal-local-target-device-backends=llvm-cpu"


def merged(values="--input=4xi32=1 --expected_output=4xi32=2", whole_flags=False, **typed):
    commands = f"iree-compile a.mlir {VMVX} {O2}\niree-run-module --function=main {values}"
    report = read_report(f"At commit f27feffa3d.{fence(BAD)}{fence(commands)}")
    result = merge(report, Stated("form", typed, whole_flags))
    return result.to_request(), " ".join(result.notes)


@pytest.mark.parametrize(
    ("typed", "whole", "flags"),
    [
        ("--iree-a=1", False, (VMVX, O2, "--iree-a=1")),
        ("--iree-opt-level=O3", False, (VMVX, "--iree-opt-level=O3")),
        ("--iree-hal-target-device=cuda", False, (O2, "--iree-hal-target-device=cuda")),
        (LOCAL, False, (O2, LOCAL)),
        (CPU, True, (CPU,)),
        ("--iree-a=1", True, (VMVX, "--iree-a=1")),
    ],
)
def test_flags_are_added_and_each_that_goes_is_named(typed, whole, flags):
    request, notes = merged(flags=[typed], whole_flags=whole)
    assert request.flags == flags
    assert all(flag in notes for flag in (VMVX, O2) if flag not in flags)


@pytest.mark.parametrize(
    "typed", [{"inputs": ["4xi32=5"]}, {"module": BAD.replace("addi", "muli")}, {"function": "f"}]
)
def test_expected_outputs_go_with_what_they_belong_to(typed):
    request, notes = merged(**typed)
    assert request.expected_outputs == ()
    assert request.inputs
    assert "so they are not compared. If they still hold, give them again: 4xi32=2." in notes


@pytest.mark.parametrize(
    "typed",
    [{"inputs": ["4xi32=[1]"]}, {"module": f"// Saved.\n{BAD}".encode()}, {"function": "@main"}],
)
def test_saying_the_same_again_loses_nothing(typed):
    request, notes = merged(**typed)
    assert request.expected_outputs == ("4xi32=2",)
    assert "replaced" not in notes


def test_a_module_with_another_signature_does_not_get_the_reports_inputs():
    request, notes = merged(module=GOOD)
    assert (request.function, request.inputs, request.expected_outputs) == (None, (), ())
    assert "Left out the report's function and inputs" in notes


def test_a_typed_release_ends_the_guessing():
    assert merged()[0].candidates == ("3.1.0", "3.0.0")
    request, notes = merged(iree="3.5.0")
    assert (request.iree, request.candidates) == ("3.5.0", ())
    assert "to try" not in notes


def test_only_the_reports_own_values_give_way_to_defaults():
    values = "--input=@x.npy --expected_output=@y.npy"
    request, notes = merged(values, files={"y.npy": b""})
    assert (request.inputs, request.expected_outputs) == ((), ())
    assert "reads x.npy, which the report does not hold" in notes

    request, notes = merged(values, files={"x.npy": b"", "y.npy": b""})
    assert (request.inputs, request.expected_outputs) == (("@x.npy",), ("@y.npy",))
    assert "does not hold" not in notes
    assert merged(values, inputs=["@z.npy"])[0].inputs == ["@z.npy"]
