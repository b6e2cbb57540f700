import gzip
import io
import random
import subprocess
import tracemalloc

import numpy as np
import pytest

from passblame import Request, RequestError, intake
from passblame.model.data import parse_values
from passblame.request import DEFAULT_RELEASE

MODULE = """// größe
func.func @main(%a: tensor<2xf32>) -> tensor<2xf32> {
  return %a : tensor<2xf32>
}
"""
REPRODUCER = """{-#
  %s
  external_resources: {
    mlir_reproducer: {
      pipeline: "%s"
    }
  }
#-}
"""


def npy(*arrays):
    stored = io.BytesIO()
    for array in arrays:
        np.save(stored, array)
    return stored.getvalue()


@pytest.fixture
def prepare(tmp_path):
    def prepare(module=MODULE, trusted=False, **fields):
        return intake.prepare(Request(module=module, **fields), tmp_path / "job", trusted=trusted)

    return prepare


@pytest.mark.parametrize(
    "module",
    [
        MODULE,
        "\ufeff" + MODULE,
        MODULE.replace("\n", "\r\n"),
        MODULE.replace("\n", "\r").encode(),
        MODULE.replace("  return", "\xa0\xa0return"),
        MODULE.encode() + b"\x1a",
        *(
            MODULE.replace("\n", "\r\n").encode(encoding)
            for encoding in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "latin-1")
        ),
        ("\ufeff" + MODULE).encode("utf-16-be"),
    ],
    ids=lambda module: ascii(module[:12]),
)
def test_encodings_change_nothing(prepare, module):
    assert prepare(module).source.read_bytes() == MODULE.encode()


def test_strings_keep_their_characters_and_lines_their_numbers(prepare):
    job = prepare('```mlir\nmodule attributes {a.b =\xa0"x\xa0y"} {}\n```\n')
    assert job.source.read_text("utf-8") == '\nmodule attributes {a.b = "x\xa0y"} {}\n\n'


def test_a_line_end_split_between_pieces(prepare):
    first = "//" + "x" * (2**20 - 3)
    assert (
        prepare(f"{first}\r\n{MODULE}".encode()).source.read_text("utf-8") == f"{first}\n{MODULE}"
    )


def test_bytecode_is_left_alone(prepare):
    opt = prepare().tools.toolchain.tool("iree-opt")
    bytecode = subprocess.check_output([opt, "--emit-bytecode"], input=MODULE.encode())
    job = prepare(bytecode)
    assert (job.source.name, job.source.read_bytes()) == ("input.mlirbc", bytecode)


@pytest.mark.parametrize(
    ("fields", "field", "cause"),
    [
        ({"module": ""}, "module", "empty"),
        ({"module": b"\xef\xbb\xbf \r\n"}, "module", "empty"),
        ({"module": "".encode("utf-16")}, "module", "empty"),
        ({"module": "// paste it here\n"}, "module", "only comments"),
        ({"module": random.Random(0).randbytes(999)}, "module", "binary"),
        ({"module": bytes(999)}, "module", "binary"),
        ({"module": "\0\1\2\3"}, "module", "binary"),
        ({"module": gzip.compress(b"module {}", mtime=0)}, "module", "compressed"),
        ({"module": b"\x08\x08\x12\x07pytorch"}, "module", "iree-import-onnx"),
        ({"module": "model.mlir"}, "module", "pathlib.Path"),
        ({"control": ""}, "control", "control module is empty"),
        ({"iree": "2.9"}, "iree", DEFAULT_RELEASE),
        ({"flags": ["--iree-load-plugin=x"]}, "flags", "--iree-load-plugin"),
        ({"flags": "--iree-opt-level=O3"}, "flags", "list"),
        ({"function": "a\nb"}, "function", "not the name"),
        ({"timeout": 0}, "timeout", "above zero"),
        ({"timeout": float("nan")}, "timeout", "above zero"),
        ({"also_targets": ["tpu"]}, "also_targets", "vmvx"),
        ({"inputs": ["2xf32=a b"]}, "inputs", "2xf32=a b"),
        ({"expected_outputs": ["3xf32=1 2"]}, "expected_outputs", "expected output"),
        ({"inputs": ["@x.npy"], "files": {"y.npy": b""}}, "inputs", "'y.npy'"),
        ({"files": {"../x.npy": b""}}, "files", "not a path"),
        ({"parameters": ["w.irpa"]}, "parameters", "no file called 'w.irpa'"),
        ({"parameters": ["w.irpa"], "files": {"w.irpa": b"<html>"}}, "parameters", "format"),
        ({"pass_pipeline": "builtin.module(p{path=x})"}, "pass_pipeline", "names a file"),
        ({"module": MODULE + REPRODUCER % ("", "p{path=x}")}, "pass_pipeline", "names a file"),
    ],
)
def test_refusals_name_the_part_and_the_cause(fields, field, cause):
    with pytest.raises(RequestError) as refusal:
        intake.check(Request(**{"module": MODULE} | fields))
    assert refusal.value.field == field
    assert cause in str(refusal.value)


@pytest.mark.parametrize("form", ["@{}", "+{}", "*{}", "1xi8=@{}", "&1xi8=+{}"])
def test_a_value_cannot_name_a_file_of_this_machine(tmp_path, form):
    canary = tmp_path / "canary.npy"
    canary.write_bytes(npy(np.int8([1])))
    with pytest.raises(RequestError, match="no file called"):
        intake.check(Request(module=MODULE, inputs=[form.format(canary)]), trusted=True)


def test_paths_that_are_no_module(tmp_path):
    for path, cause in ((tmp_path, "folder"), (tmp_path / "gone.mlir", "No such file")):
        with pytest.raises(RequestError, match=cause):
            intake.check(Request(module=path))


def test_defaults_are_stated(prepare):
    job = prepare(function="@main")
    assert job.function == "main"
    assert job.tools.confined
    assert "--iree-hal-target-backends=llvm-cpu" in job.flags
    assert DEFAULT_RELEASE in job.assumptions[0]
    assert "llvm-cpu" in job.assumptions[1]


def test_trust_lifts_confinement_and_the_flag_policy(prepare):
    job = prepare(
        trusted=True,
        iree=DEFAULT_RELEASE,
        flags=["--iree-hal-target-backends=vmvx", "--iree-load-plugin=x"],
    )
    assert (job.tools.confined, job.assumptions) == (False, ())
    assert "--iree-load-plugin=x" in job.flags


def test_a_module_with_its_own_devices_gets_no_default_target(prepare):
    devices = 'hal.device.targets = [#hal.device.alias<"vulkan"> : !hal.device]'
    job = prepare(f"module attributes {{{devices}}} {{}}", iree=DEFAULT_RELEASE)
    assert (job.flags, job.assumptions) == ((), ())
    assert prepare(f"// {devices}\nmodule {{}}").flags


@pytest.mark.parametrize("weights", [0, 3_000_000])
def test_a_crash_reproducer_brings_its_pipeline(prepare, weights):
    resources = f'dialect_resources: {{builtin: {{w: "0x{"0" * weights}"}}}},'
    module = MODULE + REPRODUCER % (resources, "builtin.module(cse)")
    assert prepare(module).pass_pipeline == "builtin.module(cse)"
    assert prepare(module, pass_pipeline="builtin.module(inline)").pass_pipeline.endswith(
        "(inline)"
    )


@pytest.mark.parametrize(
    ("name", "kept"),
    [
        ("model.mlir", "model.mlir"),
        ("MODEL.MLIR", "MODEL.MLIR"),
        ("-o my model.mlir", "o_my_model.mlir"),
        ("json.py", "json.py.mlir"),
    ],
)
def test_the_reporters_file_name_is_kept(prepare, tmp_path, name, kept):
    (tmp_path / name).write_text(MODULE, "utf-8")
    assert prepare(tmp_path / name).source == tmp_path / "job" / kept


def test_the_control_lies_beside_a_module_of_the_same_name(prepare, tmp_path):
    (tmp_path / "input.mlir").write_text("module {}")
    job = prepare(expected_outputs=["2xf32=1"], control=tmp_path / "input.mlir")
    twin = job.control
    assert (job.source.read_text("utf-8"), twin.source.read_text()) == (MODULE, "module {}")
    assert twin.expected_outputs == ()


def test_each_placed_value_stands_alone(prepare):
    files = {
        "a b.npy": npy(np.int8([1]), np.int8([2, 3]), np.int8([4])),
        "a_b.npy": npy(np.int8([[5, 6], [7, 8]]).T),
        "raw": b"\x09\x0a",
        "w.irpa": b"IRPA\0\0",
        "spare.npy": b"",
    }
    inputs = ["@a b.npy", "*a b.npy", "@a_b.npy", "i8=@raw", "i8=+raw", "2xi8=1\n2"]
    job = prepare(inputs=inputs, files=files, parameters=["model=w.irpa"])
    data = [parse_values([text], job.tools.folder)[0].data for text in job.inputs]
    assert data == [b"\1", b"\2\3", b"\4", b"\5\7\6\x08", b"\x09", b"\x0a", b"\1\2"]
    assert job.parameters == ("model=files/w.irpa",)
    assert "'spare.npy'" in job.notes[0]


def test_a_large_module_is_never_whole_in_memory(prepare, tmp_path):
    path = tmp_path / "large.mlir"
    path.write_text(f'module attributes {{a.w = "{"0" * 40_000_000}"}} {{}}\n')
    tracemalloc.start()
    try:
        job = prepare(path)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert job.source.stat().st_size == path.stat().st_size
    assert peak < path.stat().st_size / 3


@pytest.mark.parametrize(
    ("given", "wanted"),
    [
        (["--iree-a=2", "--iree-b"], "--iree-hal-target-backends=vmvx --iree-a=2 --iree-b=true"),
        (["--iree-hal-target-backends", "cuda"], "--iree-hal-target-backends=cuda"),
        (
            ["--iree-hal-local-target-device-backends=vmvx"],
            "--iree-hal-local-target-device-backends=vmvx --iree-hal-target-device=local",
        ),
    ],
)
def test_control_flags_go_on_top_unless_they_name_a_target(prepare, given, wanted):
    job = prepare(flags=["--iree-hal-target-backends=vmvx", "--iree-a=1"], control_flags=given)
    assert (job.twin.flags, job.twin.source) == (tuple(wanted.split()), job.source)


def test_another_module_is_a_control_but_no_reference(prepare):
    job = prepare(control=MODULE, control_flags=["--iree-a"], expected_outputs=["2xf32=1"])
    assert (job.twin, job.control.expected_outputs) == (None, ())
    assert job.control.flags[-1] == "--iree-a=true"


def test_the_request_itself_is_no_control(prepare):
    job = prepare(control_iree=DEFAULT_RELEASE)
    assert (job.control, "very flags and release" in job.notes[0]) == (None, True)


def test_thresholds_with_nothing_to_compare_are_noted(prepare):
    job = prepare(expected_f16_threshold=0.5, expected_rtol=0)
    assert (job.thresholds.absolute, job.thresholds.relative) == ((("f16", 0.5),), 0)
    assert "thresholds were not used" in job.notes[0]
