"""Real compile failures: the trigger, the excerpt, and what the tools printed."""

import pytest

import passblame
from tests.analysis.support import CASES, assert_as_labelled, bisect

slow = pytest.mark.slow

# Each case, a line that its excerpt must hold, and words that the verdict must say.
TOLD = [
    ("onnx-resize-unsupported", '"onnx.Resize"', "onnx.Resize at input.mlir:5:10 is in your input"),
    ("softmax-decomposed-into-illegal-max", "torch.aten.max.dim", "your torch.aten.softmax.int"),
    ("cuda-f8-cast-left-over", "unrealized_conversion_cast", "f8E4M3FN comes from your input"),
    ("f64-sine-undefined-symbol", "llvm.intr.sin", "becomes a call to sin"),
    ("demotion-breaks-a-bitcast", "arith.bitcast", "leaves invalid IR"),
    ("copy-outside-the-workgroups", "linalg.generic", "the failing pass gets through"),
    ("sort-copied-to-the-stack", "memref<1x50000xf32>", "<distribution = [1, 0]"),
    ("hoisted-stack-buffer-petabytes", "memref<9007199254740991xf32>", "more than any device"),
    ("torch-mm-shapes-clash", "torch.aten.mm", "may be in your input, which gives the op its"),
    *(
        pytest.param(*case, marks=slow)
        for case in [
            ("cuda-matmul-shared-memory", "memref<4x16x256xf32", "from 155,648 to 229,376 bytes"),
            ("gpu-f32-attention-not-distributed", "to_layout", "writes the vector layouts"),
            ("pack-becomes-huge-vector", "vector<256x256xf32>", "of 262,144 bytes"),
            ("i4-masked-store-illegal", "vector.maskedstore", "from your arith.trunci"),
            ("cuda-ipowi-never-lowered", "math.ipowi", "this target does not support it"),
            ("vulkan-complex-select", "arith.select", "from your complex.pow"),
            ("host-f16-multiply-invalid", '"vm.mul.f32"', "leaves invalid IR"),
            ("user-tile-sizes-rejected", "linalg.matmul", "Your input itself sets"),
            ("dynamic-sort-unbounded-stack", "memref.alloca(", "of dynamic size on the stack"),
            ("vulkan-dynamic-sort-padded", "memref.alloc()", "over the limit of 16,384"),
            ("cuda-dynamic-sort-silent-stack", "9007199254740991", "more than any device"),
            ("rocm-stack-frame-exits-with-0", "llvm.alloca", "still exits with status 0"),
            ("i128-division-undefined-symbol", "llvm.sdiv", "arith.divsi at input.mlir:7:10"),
            ("scan-with-a-named-location", "memref<8x40000xf32>", 'scan at loc("cumsum_1")'),
            ("vulkan-pack-not-tiled", "linalg.pack", "on the kernel of your linalg.pack at"),
            ("unranked-signature", "@main(%arg0: tensor<*xf32>)", "unranked tensor types"),
            ("constant-that-cannot-be-evaluated", "math.erfc", "backend that evaluates constants"),
            ("undeclared-device", "linalg.generic", "promised device that was not declared"),
            ("f4-result-has-no-element-type", "stream.tensor.export", "leaves invalid IR"),
            ("rocm-attention-tile-misfit", "lowering_config", "writes the lowering_config"),
        ]
    ),
]


@pytest.mark.parametrize(("name", "shown", "said"), TOLD)
def test_a_failure_is_followed_to_its_origin(name, shown, said):
    verdict = assert_as_labelled(f"origins/{name}")
    assert shown in verdict.evidence.excerpt
    assert said in " ".join([verdict.summary, *verdict.explanation])
    if verdict.trigger:
        assert verdict.summary.startswith(f"The pass {verdict.trigger.name} ")
        marks = {step.name: step.mark for p in verdict.pipeline for step in p.passes if step.mark}
        assert marks == {verdict.trigger.name: "trigger", verdict.culprit.name: "culprit"}


def test_a_limit_has_its_numbers_its_diff_and_the_flag_that_raises_it(tmp_path):
    module = (CASES / "origins/pack-becomes-huge-vector/input.mlir").read_text()
    module = module.replace("512", "16").replace("256", "8")
    limit = "--iree-llvmcpu-max-allowed-number-of-native-vectors"
    request = passblame.Request(module=module, flags=[f"{limit}=8"], workarounds=True)
    verdict = passblame.bisect(request, out=tmp_path)
    finding, failure = verdict.findings[0], verdict.failure
    assert (finding.kind, finding.expected, finding.observed) == ("resource_limit", 128, 256)
    assert (failure.op, failure.location) == ("linalg.pack", "input.mlir:3:8")
    assert '"vector.transfer_read"' in failure.output
    assert "vector<8x8xf32>" in (tmp_path / "trigger.diff").read_text()
    assert verdict.workarounds[0].flags == (f"{limit}=32",)


@slow
def test_a_raised_stack_limit_is_run_before_it_is_recommended():
    name = "origins/sort-copied-to-the-stack"
    verdict = bisect(name, workarounds=True, run=True, inputs=["2x50000xf32=1"])
    assert verdict.workarounds[0].flags == ("--iree-llvmcpu-stack-allocation-limit=262144",)
    assert verdict.workarounds[0].observed.startswith(("it compiles, but", "it compiles, and"))


@slow
def test_invalid_ir_that_nothing_verified_is_laid_at_its_writers_door():
    module = (CASES / "origins/vulkan-complex-select/input.mlir").read_text()
    flags = ["--iree-hal-target-backends=vmvx", "--verify=false"]
    verdict = passblame.bisect(passblame.Request(module=module, flags=flags))
    assert verdict.trigger.name == "iree-vmvx-conversion"
    assert "'util.buffer.load' op" in verdict.explanation[0]


def test_a_failure_after_the_last_pass_says_where_its_op_comes_from():
    verdict = assert_as_labelled("unsettled/element-of-a-complex-tensor")
    assert verdict.trigger is None
    assert "failed to legalize operation 'complex.bitcast'" in verdict.summary
    assert "iree-stream-encode-host-tensors created" in verdict.explanation[0]
    assert "complex.bitcast" in verdict.evidence.excerpt


def test_a_triple_that_llvm_lacks_is_a_mistake_in_the_flags():
    module = (CASES / "origins/pack-becomes-huge-vector/input.mlir").read_text()
    flags = ["--iree-hal-target-backends=llvm-cpu", "--iree-llvmcpu-target-triple=foo-bar"]
    with pytest.raises(passblame.RequestError, match="createTargetMachine"):
        passblame.bisect(passblame.Request(module=module, flags=flags))


def test_the_reporters_own_pipeline_has_a_trigger_too():
    module = (CASES / "origins/softmax-decomposed-into-illegal-max/input.mlir").read_text()
    pipeline = "func.func(cse,torch-decompose-complex-ops,canonicalize,convert-torch-to-linalg)"
    verdict = passblame.bisect(passblame.Request(module=module, pass_pipeline=pipeline))
    assert verdict.culprit.name == "convert-torch-to-linalg"
    assert (verdict.trigger.name, verdict.trigger.phase) == (
        "torch-decompose-complex-ops",
        "pipeline",
    )
