"""What the flags say about the target, and how to say another."""

import platform
import re
from collections.abc import Sequence
from dataclasses import dataclass

from passblame.compiler.flags.renames import for_release
from passblame.compiler.flags.syntax import is_on, name_of, quoted, value_of, values_of, with_flags
from passblame.errors import RequestError

BACKENDS = "iree-hal-target-backends"
DEVICE = "iree-hal-target-device"
LOCAL_BACKENDS = "iree-hal-local-target-device-backends"
CPU = "iree-llvmcpu-target-cpu"


@dataclass(frozen=True)
class _Backend:
    name: str
    aliases: tuple[str, ...] = ()
    """The names of its devices, among others."""
    arch_flag: str | None = None
    default_arch: str | None = None


_KNOWN = (
    _Backend("llvm-cpu", ("cpu", "llvmcpu"), CPU, "generic"),
    _Backend("vmvx"),
    _Backend("cuda", (), "iree-cuda-target", "sm_80"),
    _Backend("rocm", ("hip", "amdgpu"), "iree-rocm-target", "gfx942"),
    _Backend("vulkan-spirv", ("vulkan",), "iree-vulkan-target"),
    _Backend("metal-spirv", ("metal",)),
)
_BY_NAME = {name: backend for backend in _KNOWN for name in (backend.name, *backend.aliases)}
_CPU_BACKENDS = {"llvm-cpu", "vmvx", "vmvx-inline"}
_SAME_MACHINE = {"amd64": "x86_64", "arm64": "aarch64"}


def backends(flags: Sequence[str]) -> tuple[str, ...]:
    """The backends that normalised flags compile for, such as `("llvm-cpu",)`."""
    names = _listed(flags, BACKENDS)
    for device in _devices(flags):
        if device == "local":
            names += _listed(flags, LOCAL_BACKENDS)
        else:
            names.append(_BY_NAME[device].name if device in _BY_NAME else device)
    return tuple(dict.fromkeys(names))


def runs_on_cpu(flags: Sequence[str]) -> bool:
    """Whether the flags give a whole module that this machine's CPU drivers can load."""
    names = set(backends(flags))
    if not names or not names <= _CPU_BACKENDS:
        return False
    if value_of(flags, "compile-mode") in ("hal-executable", "precompile"):
        return False
    triple = value_of(flags, "iree-llvmcpu-target-triple")
    if "llvm-cpu" not in names or not triple:
        return True
    return _machine(triple.partition("-")[0]) == _machine(platform.machine())


def links_statically(flags: Sequence[str]) -> bool:
    """Whether the kernels go into a library for an application to link, and not into the module."""
    return is_on(flags, "iree-llvmcpu-link-static") and "llvm-cpu" in backends(flags)


def default_target(flags: Sequence[str]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The flags that complete the target, and the assumption that they make."""
    devices, local = _devices(flags), _listed(flags, LOCAL_BACKENDS)
    if _listed(flags, BACKENDS) or (devices and ("local" not in devices or local)):
        return (), ()
    if local:
        said = f"No target device was given, so it is local. {_rejected_without(DEVICE)}"
        return (f"--{DEVICE}=local",), (said,)
    missing = LOCAL_BACKENDS if devices else BACKENDS
    added, chosen = [f"--{missing}=llvm-cpu"], "llvm-cpu"
    if not any(name_of(flag).startswith("iree-llvmcpu-target-") for flag in flags):
        added, chosen = [*added, f"--{CPU}=generic"], "llvm-cpu (generic CPU)"
    lacking = "No backend was given for the local device" if devices else "No target was given"
    # No flags at all are no command yet.
    rejected = f" {_rejected_without(missing)}" if flags else ""
    return tuple(added), (f"{lacking}, so it is {chosen}.{rejected}",)


def _rejected_without(name: str) -> str:
    return f"Plain iree-compile would reject these flags: it needs --{name}."


def check_target(target: str) -> str:
    """Returns `name` or `name:arch` in its usual spelling, or raises a `RequestError`."""
    backend, arch = _parse(target)
    return f"{backend.name}:{arch}" if arch else backend.name


def retarget(flags: Sequence[str], target: str, version: str) -> tuple[str, ...]:
    """The same flags for another target, given as `name` or `name:arch`, such as `rocm:gfx942`."""
    backend, arch = _parse(target)
    choosing = {BACKENDS, DEVICE, LOCAL_BACKENDS, "iree-hal-default-device"}
    kept = for_release([flag for flag in flags if name_of(flag) not in choosing], version)
    chosen = [f"--{BACKENDS}={backend.name}"]
    if backend.arch_flag and (arch or backend.default_arch):
        (setting,) = for_release([f"--{backend.arch_flag}={arch or backend.default_arch}"], version)
        if arch or not any(name_of(flag).startswith(name_of(setting)) for flag in kept):
            chosen.append(setting)
    return with_flags(kept, chosen)


def other_cpu_backend(flags: Sequence[str]) -> tuple[str, ...]:
    """Overrides that swap llvm-cpu and vmvx, spelled as `flags` spell their target."""
    other = {"llvm-cpu": "vmvx", "vmvx": "llvm-cpu"}.get(",".join(backends(flags)))
    naming = [name for name in (BACKENDS, LOCAL_BACKENDS) if _listed(flags, name)]
    return tuple(f"--{name}={other}" for name in naming) if other else ()


def _parse(target: str) -> tuple[_Backend, str]:
    name, _, arch = target.strip().partition(":")
    backend = _BY_NAME.get(name.lower())
    if backend is None:
        names = ", ".join(known.name for known in _KNOWN)
        problem = f"There is no target {quoted(name)}. The targets are {names}."
    elif arch and not backend.arch_flag:
        problem = f"The target {backend.name} takes no architecture."
    elif not re.fullmatch(r"[\w.+-]{0,64}", arch, re.ASCII):
        problem = f"{quoted(arch)} is not the name of an architecture, as gfx942 or sm_80 is."
    else:
        return backend, arch
    raise RequestError(problem, field="also_targets")


def _listed(flags: Sequence[str], name: str) -> list[str]:
    return [item for value in values_of(flags, name) for item in value.split(",") if item]


def _devices(flags: Sequence[str]) -> list[str]:
    """A device is given as `hip`, `hip[1]`, `name=hip,local` or `#hal.device.target<"hip">`."""
    devices = []
    for value in values_of(flags, DEVICE):
        if "#" in value:
            # A full attribute names its backends; an alias names only the device.
            spelled = re.findall(r'#hal\.executable\.target<"([\w-]+)"', value)
            devices += spelled or re.findall(r'#hal\.device\.\w+<"([\w-]+)"', value)
        else:
            devices += [item.partition("[")[0] for item in value.rpartition("=")[2].split(",")]
    return [device for device in devices if device]


def _machine(name: str) -> str:
    return _SAME_MACHINE.get(name.lower(), name.lower())
