"""The flags that switch a pass off, or keep from it what it works on. No I/O."""

import re
from collections.abc import Iterator, Mapping, Sequence

from passblame.compiler.flags.syntax import name_of, value_of
from passblame.model.constructs import Resource

Switch = tuple[str, ...]

_NO_DATA_TILING = (
    "--iree-opt-data-tiling=false",
    "--iree-global-opt-data-tiling=false",
    "--iree-dispatch-creation-data-tiling=false",
    "--iree-dispatch-creation-experimental-data-tiling=false",
)

# From the conditions in IREE's pass pipelines, for the flags that are not named after their pass.
# A pattern is searched for in the pass's name. A release gets those flags of a switch that it has.
SWITCHES: tuple[tuple[str, Switch], ...] = (
    ("memoize-regions", ("--iree-hal-memoization=false",)),
    ("memoize-regions|^iree-hal-conversion", ("--iree-hal-indirect-command-buffers=false",)),
    ("^iree-hal-link-|-link-executables", ("--iree-hal-link-executables=false",)),
    ("^iree-vm-conversion", ("--iree-vm-target-index-bits=64",)),
    ("^iree-vm-sink-defining-ops", ("--iree-vm-target-optimize-for-stack-size=false",)),
    ("fuse-dispatch-bindings", ("--iree-scheduling-optimize-bindings=false",)),
    ("^iree-stream-schedule-(exec|concurrency)", ("--iree-stream-partitioning-favor=debug",)),
    ("^iree-stream-schedule-", ("--iree-stream-partitioning-favor=max-concurrency",)),
    ("^iree-consteval-", ("--iree-opt-const-eval=false",)),
    ("^iree-consteval-|hoist-into-globals", ("--iree-opt-const-expr-hoisting=false",)),
    ("numeric-narrowing|optimize-numerics", ("--iree-opt-numeric-precision-reduction=false",)),
    ("strip-debug-ops", ("--iree-opt-strip-assertions=false",)),
    ("encoding|data-tiling|mmt4d|pack-unpack", _NO_DATA_TILING),
    ("decompose-concat", ("--iree-opt-outer-dim-concat=false",)),
    ("generalize-linalg-named-ops", ("--iree-opt-generalize-matmul=false",)),
    ("conv.*im(g)?2col", ("--iree-global-opt-use-im2col-for-convs=false",)),
    ("dequantization-matmul", ("--iree-global-opt-enable-quantized-matmul-reassociation=false",)),
    ("tensor-pad-to-tensor-insert-slice", ("--iree-flow-enable-pad-handling=true",)),
    ("form-dispatch-regions", ("--iree-dispatch-creation-enable-aggressive-fusion=false",)),
    (
        "elementwise-op-fusion",
        ("--iree-dispatch-creation-element-wise-fuse-multi-reduction=false",),
    ),
    ("creation-.*split-reduction", ("--iree-dispatch-creation-enable-split-reduction=false",)),
    ("^iree-llvmcpu-split-reduction", ("--iree-llvmcpu-reassociate-fp-reductions=false",)),
    ("^iree-llvmcpu-peel", ("--iree-llvmcpu-disable-vector-peeling=true",)),
    ("generic-vectorization|^iree-llvmcpu-peel", ("--iree-llvmcpu-vector-pproc-strategy=none",)),
    ("distribute-to-workgroups", ("--iree-llvmcpu-disable-distribution=true",)),
    ("verify-vector-size-legality", ("--iree-llvmcpu-fail-on-large-vector=false",)),
    (
        "check-ir-before-llvm-conversion",
        ("--iree-llvmcpu-fail-on-out-of-bounds-stack-allocation=false",),
    ),
    ("ukernel", ("--iree-llvmcpu-enable-ukernels=none",)),
    ("ukernel", ("--iree-hip-enable-ukernels=none", "--iree-rocm-enable-ukernels=none")),
    (
        "specialize-exports",
        ("--iree-hip-specialize-dispatches=false", "--iree-rocm-specialize-dispatches=false"),
    ),
)

_LIMIT_FLAGS = {
    Resource.STACK: "iree-llvmcpu-stack-allocation-limit",
    Resource.SHARED: "iree-llvmgpu-shared-memory-limit",
    Resource.VECTOR: "iree-llvmcpu-max-allowed-number-of-native-vectors",
}
_NATIVE_VECTORS = 512

# Words that say where a flag or a pass lives, or that a flag is a flag.
_FILLER = re.compile(
    "iree|opt|global|dispatch|creation|flow|stream|hal|vm|util|input|conversion|codegen|llvmcpu"
    "|llvmgpu|gpu|enable|disable|use|experimental|test|to|of|for|into|op|ops|pass|linalg"
)
_BACKEND_OF = {
    "llvmcpu": {"llvm-cpu"},
    "vmvx": {"vmvx"},
    "llvmgpu": {"cuda", "rocm"},
    "hip": {"rocm"},
    "rocm": {"rocm"},
    "rocdl": {"rocm"},
}


def offered_flags(help_text: str) -> dict[str, bool]:
    """The `--iree-*` flags in a release's help, each with whether it is a plain switch."""
    found = re.findall(r"^ {2}--(iree-[\w-]+)(=?)", help_text, re.MULTILINE)
    return {name: not takes_value for name, takes_value in found}


def switches_for(
    pass_name: str, flags: Sequence[str], offered: Mapping[str, bool], backends: Sequence[str]
) -> list[Switch]:
    """The switches worth trying on top of `flags`, likeliest first."""
    candidates = (
        *(switch for pattern, switch in SWITCHES if re.search(pattern, pass_name)),
        *_named_after(pass_name, offered),
        *_taken_back(flags),
    )
    usable = (
        tuple(
            flag
            for flag in switch
            if name_of(flag) in offered and _applies(flag, backends) and flag not in flags
        )
        for switch in candidates
    )
    return list(dict.fromkeys(filter(None, usable)))


def raised_limit(
    resource: Resource, amount: int, limit: int, flags: Sequence[str], offered: Mapping[str, bool]
) -> Switch:
    """The flag that lifts the limit above `amount` bytes, if the release has one."""
    name = _LIMIT_FLAGS[resource]
    value = 1 << amount.bit_length()
    if resource is Resource.VECTOR:
        # This one counts native vectors, and the limit is that many of them.
        given = value_of(flags, name) or ""
        value = -(-value // limit) * (int(given) if given.isdigit() else _NATIVE_VECTORS)
    return (f"--{name}={value}",) if name in offered and value < 2**31 else ()


def _named_after(pass_name: str, offered: Mapping[str, bool]) -> Iterator[Switch]:
    """The switches whose name has all the words of the pass's name, or the other way round."""
    of_pass = _stems(pass_name)
    stems = {name: _stems(name) for name, is_switch in offered.items() if is_switch}
    for name in sorted(stems, key=lambda name: len(stems[name] ^ of_pass)):
        shorter, longer = sorted((stems[name], of_pass), key=len)
        if shorter and shorter <= longer and (len(shorter) > 1 or shorter == longer):
            yield (_off(name),)


def _taken_back(flags: Sequence[str]) -> Iterator[Switch]:
    """What the reporter switched on may be what brings the pass in, or feeds it."""
    for flag in flags:
        name, value = name_of(flag), flag.partition("=")[2].lower()
        if name.endswith("opt-level") and value != "o0":
            yield (f"--{name}=O0",)
        elif value in ("true", "1") and re.search("-(enable|experimental|opt|data-tiling)", name):
            yield (f"--{name}=false",)


def _off(name: str) -> str:
    return f"--{name}={'true' if '-disable-' in name else 'false'}"


def _stems(name: str) -> frozenset[str]:
    words = (word for word in name.split("-") if not _FILLER.fullmatch(word))
    return frozenset(word[:6].removesuffix("s") for word in words)


def _applies(flag: str, backends: Sequence[str]) -> bool:
    meant_for = [_BACKEND_OF[word] for word in name_of(flag).split("-") if word in _BACKEND_OF]
    return not meant_for or not meant_for[0].isdisjoint(backends)
