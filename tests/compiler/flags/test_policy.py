import re
import subprocess

import pytest

from passblame.compiler.flags import check_pipeline, offered_flags, vet
from passblame.compiler.flags.policy import Effect, effect_of
from passblame.compiler.flags.renames import RENAMES
from passblame.compiler.toolchain import release, version_key
from passblame.errors import RequestError

TARGET = "--iree-hal-target-backends=vmvx"
RELEASES = ["3.0.0", "3.10.0", "3.11.0", "3.14.0"]


def help_of(version):
    compiler = release(version).tool("iree-compile")
    return subprocess.run([compiler, "--help-hidden"], capture_output=True, text=True).stdout


@pytest.mark.parametrize(
    ("given", "normal"),
    [
        (["-iree-opt-level=O2"], ["--iree-opt-level=O2"]),
        (["--iree-opt-level", "O2"], ["--iree-opt-level=O2"]),
        (["--iree-opt-const-eval"], ["--iree-opt-const-eval=true"]),
        (["--iree-opt-const-eval", "false"], ["--iree-opt-const-eval=false"]),
        (["--iree-llvmcpu-number-of-threads", "-1"], ["--iree-llvmcpu-number-of-threads=-1"]),
        (["--iree-flow-break-dispatch=@main:1"], ["--iree-flow-break-dispatch=@main:1"]),
        (["", "--", " --compile-from=flow\r"], ["--compile-from=flow"]),
        (["--iree-codegen-llvmgpu-vectorize-pipeline"], None),
    ],
)
def test_spellings_become_one(given, normal):
    normal = normal or [f"{given[0]}=true"]
    assert vet([*given, TARGET], trusted=False).flags == (*normal, TARGET)


@pytest.mark.parametrize("trusted", [False, True])
@pytest.mark.parametrize(
    "given",
    [
        ["-o", "out/module.vmfb"],
        ["-o", "-"],
        ["--compile-to=flow"],
        ["--dump-compilation-phases-to", "./phases"],
        ["--iree-hal-dump-executable-files-to=/somewhere"],
        ["--mlir-print-ir-after-all"],
        ["--mlir-print-ir-tree-dir=dumps"],
        ["--mlir-pass-pipeline-crash-reproducer=crash.mlir"],
        ["--mlir-elide-elementsattrs-if-larger=8"],
        ["--output-format=vm-c"],
        ["--iree-hal-list-target-backends"],
        ["--help"],
    ],
)
def test_output_flags_are_dropped_with_a_note(given, trusted):
    vetted = vet([*given, TARGET], trusted=trusted)
    assert vetted.flags == (TARGET,)
    (note,) = vetted.notes
    assert given[0].partition("=")[0] in note


@pytest.mark.parametrize(
    "flag",
    [
        "--iree-llvmcpu-embedded-linker-path=linker",
        "--iree-hal-preprocess-executables-with=tool",
        "--iree-load-plugin=plugin.so",
        "--load=plugin.so",
        "--iree-codegen-tuning-spec-path=spec.mlir",
        "--iree-parameter-import=weights.irpa",
        "--iree-hal-substitute-executable-source=a=b.mlir",
        "--iree-preprocessing-pass-pipeline=builtin.module(iree-util-dump-module{path = x})",
        "--iree-a-future-flag=some/file",
        "--iree-a-future-spec-file=spec",
        "--x86-lvi-load-opt-plugin=plugin.so",
        "--sample-profile-file=profile",
        "--view-slp-tree=true",
    ],
)
def test_flags_that_reach_outside_need_trust(flag):
    with pytest.raises(RequestError, match=re.escape(flag.partition("=")[0])) as refusal:
        vet([flag], trusted=False)
    assert refusal.value.field == "flags"
    assert flag in vet([flag], trusted=True).flags


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        (["@flags.txt"], "reads flags from a file"),
        (["--iree-opt-const-eval", "@flags.txt"], "reads flags from a file"),
        (["input.mlir"], "not a flag"),
        (["--iree-opt-const-eval", "input.mlir"], "not a flag"),
        (["--iree-hal-target-backends"], "needs a value"),
        (["--iree-hal-target-backends vmvx"], "several words"),
        (["--iree-opt-level=O2 --iree-opt-const-eval"], "several words"),
        (["--iree-opt-level=O\x002"], "not text"),
        (["--iree-opt-level=\ud800"], "not text"),
        (["--iree-opt-level=" + "x" * 30_000], "longer than"),
        ([TARGET] * 501, "at most"),
        (TARGET, "must be a list"),
    ],
)
def test_what_is_not_a_flag_is_refused_even_with_trust(given, cause):
    with pytest.raises(RequestError, match=cause):
        vet(given, trusted=True)


@pytest.mark.parametrize(
    "flag",
    ["--riscv-v-fixed-length-vector-lmul-max=8", "--x86-asm-syntax=intel", "--unroll-count=2"],
)
def test_llvms_tuning_flags_are_taken(flag):
    assert vet([flag, TARGET], trusted=False).flags == (flag, TARGET)


def test_the_releases_own_bitcode_stands_in_for_the_reporters(tmp_path):
    flag = f"--iree-hip-bc-dir={tmp_path}"
    assert vet([flag, TARGET], trusted=True).flags == (flag, TARGET)
    for vetted in (vet([flag, TARGET], trusted=False), vet([f"{flag}/no", TARGET], trusted=True)):
        assert vetted.flags == (TARGET,)
        assert "--iree-hip-bc-dir" in vetted.notes[0]


def test_dropped_flags_that_shape_the_compile_are_remembered_without_their_paths():
    given = ["--iree-parameter-export=model=/a/w.irpa", "--compile-to=flow", "--mlir-timing"]
    assert vet([*given, TARGET], trusted=False).withheld == (
        "--iree-parameter-export=model=passblame-iree-parameter-export.irpa",
        "--compile-to=flow",
    )


def test_a_trusted_path_is_found_from_the_job_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("model", "weights.irpa", "spec.mlir"):
        (tmp_path / name).touch()
    given = [
        "--iree-parameter-import=model=weights.irpa",
        "--iree-codegen-transform-dialect-library=spec.mlir@model",
    ]
    assert vet([*given, TARGET], trusted=True).flags[:2] == (
        f"--iree-parameter-import=model={tmp_path}/weights.irpa",
        f"--iree-codegen-transform-dialect-library={tmp_path}/spec.mlir@model",
    )


def test_a_pipeline_may_have_options_but_name_no_file():
    check_pipeline("builtin.module(cse, some-pass{direction=up use-direct-load=1})", trusted=False)
    reading = "builtin.module(transform-preload-library{transform-library-paths=x})"
    check_pipeline(reading, trusted=True)
    with pytest.raises(RequestError, match="transform-library-paths"):
        check_pipeline(reading, trusted=False)


@pytest.mark.parametrize("version", RELEASES)
def test_no_flag_whose_help_names_a_file_is_let_through(version):
    described = re.findall(r"^  --(iree-[\w-]+)(=<\w+>)? +- (.*)", help_of(version), re.MULTILINE)
    names_a_file = re.compile(r"\b(paths?|files?|filename|directory|tool|command)\b", re.I)
    risky = {
        name
        for name, value, text in described
        if value in ("=<string>", "=<path>", "=<filename>") and names_a_file.search(text)
    }
    ordinary = {name for name, _, _ in described if effect_of(name) is Effect.ORDINARY}
    assert len(risky) > 25
    assert risky & ordinary == set()
    assert len(ordinary) > 0.7 * len(described)


@pytest.mark.parametrize("version", RELEASES)
def test_no_flag_of_llvm_that_takes_a_file_counts_as_tuning(version):
    takers = re.findall(r"^  --([\w-]+)=<(?:file|dir|path)", help_of(version), re.MULTILINE)
    assert len(takers) > 10
    assert [name for name in takers if effect_of(name) is Effect.TUNING] == []


@pytest.mark.parametrize("version", RELEASES)
def test_every_ordinary_switch_can_be_given_bare(version):
    for name, is_switch in offered_flags(help_of(version)).items():
        if is_switch and effect_of(name) is Effect.ORDINARY:
            assert f"--{name}=true" in vet([f"--{name}"], trusted=False).flags


@pytest.mark.parametrize("version", RELEASES)
def test_a_renamed_flag_has_its_new_name_from_the_stated_release(version):
    offered = offered_flags(help_of(version))
    for old, new, since in RENAMES:
        if version_key(version)[:2] < since:
            assert new not in offered
        elif old in offered:
            assert new in offered
