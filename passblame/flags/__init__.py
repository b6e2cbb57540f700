"""`iree-compile` flags: their one spelling, which are taken, and what they say of the target."""

from passblame.flags.catalogue import check_known, offered_flags
from passblame.flags.policy import VettedFlags, check_pipeline, vet
from passblame.flags.renames import for_release
from passblame.flags.syntax import name_of, value_of, with_flags
from passblame.flags.targets import backends, check_target, other_cpu_backend, retarget, runs_on_cpu

__all__ = [
    "VettedFlags",
    "backends",
    "check_known",
    "check_pipeline",
    "check_target",
    "for_release",
    "name_of",
    "offered_flags",
    "other_cpu_backend",
    "retarget",
    "runs_on_cpu",
    "value_of",
    "vet",
    "with_flags",
]
