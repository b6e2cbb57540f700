"""The checks on a trace. A new check is one file, and one entry in `CHECKS`."""

from collections.abc import Callable

from passblame.checks import (
    binding_contents,
    binding_range,
    binding_size,
    hazards,
    lifetime,
    workgroup_count,
)
from passblame.checks.context import Context

CHECKS: tuple[Callable[[Context], None], ...] = (
    binding_size.check,
    binding_range.check,
    binding_contents.check,
    hazards.check,
    workgroup_count.check,
    lifetime.check,
)
