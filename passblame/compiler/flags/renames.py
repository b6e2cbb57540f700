"""The flags that changed their name between releases."""

import re
from collections.abc import Sequence

from passblame.compiler.flags.syntax import name_of

_HIP_TO_ROCM = (
    "bc-dir",
    "denormal-fp-math-f32",
    "emit-debug-info",
    "enable-register-spill-warning",
    "enable-tensor-ukernels",
    "enable-ukernels",
    "encoding-layout-resolver",
    "index-bits",
    "llvm-global-isel",
    "llvm-slp-vec",
    "specialize-dispatches",
    "target",
    "target-features",
    "waves-per-eu",
)

# (the old name, the new name, the first release that has the new one)
RENAMES: tuple[tuple[str, str, tuple[int, int]], ...] = (
    *((f"iree-hip-{rest}", f"iree-rocm-{rest}", (3, 11)) for rest in _HIP_TO_ROCM),
    ("iree-opt-import-parameters", "iree-parameter-import", (3, 11)),
    ("iree-opt-import-parameter-keys", "iree-parameter-import-keys", (3, 11)),
    ("iree-opt-import-parameter-maximum-size", "iree-parameter-import-maximum-size", (3, 11)),
    ("iree-opt-export-parameter-minimum-size", "iree-parameter-export-minimum-size", (3, 11)),
    ("iree-stream-external-resources-mappable", "iree-hal-external-resources-mappable", (3, 7)),
    (
        "iree-dispatch-creation-experimental-data-tiling",
        "iree-dispatch-creation-data-tiling",
        (3, 7),
    ),
)


def for_release(flags: Sequence[str], version: str) -> tuple[str, ...]:
    """Spells normalised flags as `version` does. A local build counts as the newest release."""
    number = re.match(r"([1-9]\d*)\.(\d+)", version)
    spelling = {}
    for old, new, since in RENAMES:
        if number and (int(number[1]), int(number[2])) < since:
            spelling[new] = old
        else:
            spelling[old] = new
    return tuple(
        flag.replace(name, spelling[name], 1) if (name := name_of(flag)) in spelling else flag
        for flag in flags
    )
