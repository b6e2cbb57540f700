import pytest

from passblame.semantics.trace.words import LONGEST_MESSAGE, Layout, fitted, literal


@pytest.mark.parametrize(
    ("code", "element", "spelled"),
    [
        (0xFFFFFFFF, "i32", "-1 : i32"),
        (0xFF, "ui8", "255 : ui8"),
        (0xF, "i4", "-1 : i4"),
        (1, "i1", "true"),
        (0x3DCCCCCD, "f32", "0.1 : f32"),
        (0x80000000, "f32", "-0.0 : f32"),
        (0xFC00, "f16", "-infinity : f16"),
        (0x7FC0, "bf16", "NaN : bf16"),
        (0, "complex<f32>", None),
        (0, "32-bit elements", None),
    ],
)
def test_bits_are_spelled_as_the_program_would(code, element, spelled):
    assert literal(code, element) == spelled


def test_bits_become_indices():
    layout = Layout((5, 2), "i32", 32)
    assert layout.elements(128, 224) == "elements [2, 0] to [3, 0]"
    assert layout.elements(288, 320) == "element [4, 1]"
    assert not layout.divides(16, 48)
    assert not layout.divides(288, 352)


def test_a_kernel_is_named_by_its_number():
    kernel = "dispatch main_dispatch_{}_" + "matmul_transpose_b_" * 3 + "f32"
    message = f"{kernel.format(1)} reads the output of {kernel.format(20)}"
    assert (
        fitted(message) == "dispatch main_dispatch_1 reads the output of dispatch main_dispatch_20"
    )
    assert fitted("dispatch my_own_kernel reads it") == "dispatch my_own_kernel reads it"


@pytest.mark.parametrize("subject", ["x" * 400, "many words " * 40])
def test_any_message_is_made_to_fit(subject):
    assert len(fitted(f"{subject} is freed")) <= LONGEST_MESSAGE
    assert fitted(f"{'x' * 400} is freed").endswith("xx is freed")
