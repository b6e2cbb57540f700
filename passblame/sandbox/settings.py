"""Sizes and counts that come from the environment."""

import os
import re

from passblame.errors import SetupError

MIB = 1 << 20
GIB = 1 << 30


def size_setting(name: str, default: int) -> int:
    """Reads bytes, given as `1048576`, `512M`, `8G` or `1.5GiB`. Units are powers of 1024."""
    text = os.environ.get(name, "").strip()
    if not text:
        return default
    match = re.fullmatch(r"(\d{1,18}(?:\.\d+)?) ?(?:([KMGT])i?)?B?", text, re.IGNORECASE)
    size = int(float(match[1]) * 1024 ** " KMGT".index((match[2] or " ").upper())) if match else 0
    if not 0 < size < 1 << 56:
        raise SetupError(f"{name} is {text!r}, which is not a size such as 512M or 8G.")
    return size


def count_setting(name: str, default: int) -> int:
    text = os.environ.get(name, "").strip()
    if text and not re.fullmatch(r"[1-9]\d{0,8}", text):
        raise SetupError(f"{name} is {text!r}, which is not a positive number.")
    return int(text) if text else default


def format_size(size: int) -> str:
    unit, name = (GIB, "GiB") if size >= GIB else (MIB, "MiB") if size >= MIB else (1024, "KiB")
    return f"{round(size / unit, 1):g} {name}"
