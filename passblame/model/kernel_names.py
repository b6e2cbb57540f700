"""IREE names a kernel after its number and its work, and the number alone tells it from others."""

import re

_WORK = re.compile(r"(_dispatch_\d+)_[\w$]+")


def with_short_kernel_names(text: str) -> str:
    """`main_dispatch_3_matmul_8x8x8_f32` becomes `main_dispatch_3`."""
    return _WORK.sub(r"\1", text)
