import pytest

from passblame.compiler.flags import with_flags
from passblame.compiler.phases import PHASES, Phase
from passblame.compiler.snapshots import Dumps, compile_with_phases, input_error
from passblame.compiler.snapshots.compilation import is_elided
from passblame.errors import RequestError
from tests.compiler.snapshots.support import (
    CPU,
    NEWEST,
    OLDEST,
    TWO_KERNELS,
    make_job,
    with_weights,
)

RECONCILE = "iree-codegen-reconcile-translation-info"


@pytest.mark.parametrize("iree", [OLDEST, NEWEST])
def test_one_compile_gives_phases_ordinals_and_watched_dumps(tmp_path, iree):
    job = make_job(tmp_path, TWO_KERNELS, iree)
    compilation = compile_with_phases(job, watch_after=[RECONCILE, "no-such-pass"])
    assert tuple(compilation.phases) == PHASES
    assert compilation.module.exists()
    assert input_error(compilation) is None
    assert compilation.exact("vm") == compilation.phases["vm"]
    assert str(tmp_path) not in compilation.phases["input"].read_text()
    [exports] = compilation.ordinals.values()
    assert exports == {
        0: "main_dispatch_0_elementwise_8_f32",
        1: "main_dispatch_1_elementwise_6_i32",
    }
    assert [(dump.pass_name, dump.executable) for dump in compilation.watched] == [
        (RECONCILE, "main_dispatch_0"),
        (RECONCILE, "main_dispatch_1"),
    ]
    assert exports[1] in compilation.watched[1].text


def test_a_mid_pipeline_file_has_only_the_later_phases(tmp_path):
    whole = compile_with_phases(make_job(tmp_path, TWO_KERNELS))
    text = whole.phases["executable-targets"].read_text()
    job = make_job(tmp_path, text, flags=[*CPU, "--compile-from=executable-targets"])
    compilation = compile_with_phases(job)
    assert list(compilation.phases) == ["hal", "vm"]
    assert "iree-hal-conversion" in [s.pass_name for s in Dumps(compilation).phase(Phase.HAL).steps]


def test_weights_of_a_large_source_stay_out_of_snapshots(tmp_path):
    compilation = compile_with_phases(make_job(tmp_path, with_weights(50_000)))
    assert compilation.elided
    assert max(path.stat().st_size for path in compilation.phases.values()) < 100_000
    assert is_elided(compilation.phases["vm"])
    assert not is_elided(compilation.exact("vm"))
    assert list(compilation.ordinals) == ["main_dispatch_0"]

    # Constant evaluation needs the data, and its own compile is no part of the module's.
    passes = Dumps(compilation).phase(Phase.GLOBAL_OPTIMIZATION)
    assert "iree-consteval-jit-globals" in [step.pass_name for step in passes.steps]
    assert not any("jit_eval" in passes.snapshot(i).read_text() for i in range(len(passes.steps)))


@pytest.mark.parametrize(
    ("module", "diagnostic"),
    [
        ("\nfunc.func @f( {", "input.mlir:2:14: expected non-function type"),
        ("func.func @f() -> i32 {\n  return\n}", "input.mlir:2:3: 'func.return' op has 0 operands"),
    ],
)
def test_a_module_that_does_not_parse_or_verify(tmp_path, module, diagnostic):
    assert input_error(compile_with_phases(make_job(tmp_path, module))).startswith(diagnostic)


def test_an_error_in_the_first_phase_is_not_an_input_error(tmp_path):
    module = """func.func @f(%x: tensor<4xf32>) -> tensor<4xf32> {
      %y = stablehlo.custom_call @unknown(%x) : (tensor<4xf32>) -> tensor<4xf32>
      return %y : tensor<4xf32>
    }"""
    compilation = compile_with_phases(make_job(tmp_path, module))
    assert compilation.failed_phase == "input"
    assert input_error(compilation) is None


@pytest.mark.parametrize(
    "flag",
    [
        "--iree-no-such-flag=1",
        "--iree-opt-level=O9",
        "--iree-input-type=zz",
        "--iree-hal-target-backends=zz",
    ],
)
def test_a_refused_flag_is_named(tmp_path, flag):
    with pytest.raises(RequestError, match=flag.partition("=")[0]) as refusal:
        compile_with_phases(make_job(tmp_path, TWO_KERNELS, flags=with_flags(CPU, [flag])))
    assert refusal.value.field == "flags"
