import pytest

from passblame.compiler.runs.statuses import read_status

CALLS = "; while invoking native function hal.fence.await; while calling import; \n[ 0] bytecode m"
BINDING = (
    "c/runtime/src/iree/hal/command_buffer_validation.c:143: OUT_OF_RANGE; at least one command "
    "attempted to access an address outside of the valid bound buffer range (length=549755814000, "
    "end(inc)=549755813999, binding offset=0, binding length=192, binding end(inc)=191)"
)
COPY = (
    "c/runtime/src/iree/hal/buffer.c:403: OUT_OF_RANGE; attempted to access an address off the end "
    "of the valid buffer range (offset={}, length=16, buffer byte_length=128)"
)


def signature(text):
    return read_status(text + CALLS).signature


def test_a_message_has_no_path_and_no_backtrace():
    status = read_status(COPY.format(64) + CALLS)
    assert status.message == COPY.format(64).partition(": ")[2]
    assert status.numbers == {"offset": 64, "length": 16, "buffer_byte_length": 128}


def test_a_bare_status_has_no_cause():
    assert read_status("ABORTED" + CALLS).message == "ABORTED"
    assert read_status("ABORTED; `sync func @f(%input0: tensor<i32>) -> ()`").message == "ABORTED"


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (BINDING, COPY.format(274877906944)),
        (
            "INVALID_ARGUMENT; source and target ranges overlap within the same buffer",
            "INVALID_ARGUMENT; source and target ranges must not overlap within the same buffer",
        ),
        (
            "OUT_OF_RANGE; printing results; processing function outputs",
            "OUT_OF_RANGE; buffer view byte length 48 exceeds backing buffer byte length 24",
        ),
    ],
)
def test_one_fault_has_one_signature_in_every_release(one, other):
    assert signature(one) == signature(other)


def test_other_faults_have_other_signatures():
    texts = [BINDING, COPY.format(128), "OUT_OF_RANGE; indirect buffer reference slot 0", "ABORTED"]
    assert len(set(map(signature, texts))) == len(texts)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("INVALID_ARGUMENT; bytecode version mismatch; runtime supports 16.0", "version"),
        ("NOT_FOUND; required module 'hal' version mismatch; have 5 but require 6", "version"),
        ("NOT_FOUND; required module 'ext' not available in the build", "imports"),
        ("INCOMPATIBLE; HAL device `__device_0` not found or unavailable: #hal", "device"),
        (
            "UNAVAILABLE; HAL device `d` does not support any variant of executable `e`",
            "CPU feature",
        ),
        ("NOT_FOUND; no executable loader registered for format 'embedded-elf-x86_64'", "calls a"),
        ("RESOURCE_EXHAUSTED; libc allocator failed the request", "memory"),
        ("OUT_OF_RANGE; parameter `w` range out of bounds (offset=0, length=8)", "parameter"),
        ("OUT_OF_RANGE; file buffer underrun; resolving dependencies for 'm'", "parameter"),
    ],
)
def test_obstacles_are_not_failures(text, reason):
    assert reason in read_status(text).obstacle


def test_a_fault_is_no_obstacle():
    assert read_status(BINDING + CALLS).obstacle is None
