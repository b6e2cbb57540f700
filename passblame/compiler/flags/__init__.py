"""`iree-compile` flags: their one spelling, which are taken, and what they say of the target."""

from passblame.compiler.flags.policy import (
    VettedFlags,
    check_pipeline,
    steers_passes,
    tunes_llvm,
    vet,
)
from passblame.compiler.flags.renames import for_release
from passblame.compiler.flags.switches import offered_flags
from passblame.compiler.flags.syntax import is_on, name_of, value_of, with_flags
from passblame.compiler.flags.targets import (
    backends,
    check_target,
    links_statically,
    other_cpu_backend,
    retarget,
    runs_on_cpu,
)

__all__ = [
    "VettedFlags",
    "backends",
    "check_pipeline",
    "check_target",
    "for_release",
    "is_on",
    "links_statically",
    "name_of",
    "offered_flags",
    "other_cpu_backend",
    "retarget",
    "runs_on_cpu",
    "steers_passes",
    "tunes_llvm",
    "value_of",
    "vet",
    "with_flags",
]
