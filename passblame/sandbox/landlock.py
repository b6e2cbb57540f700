"""Builds the Landlock ruleset that says which files a confined process can reach."""

import ctypes
import os
import stat
import struct
from collections.abc import Iterable
from enum import IntFlag
from functools import cache
from pathlib import Path

_CREATE_RULESET, _ADD_RULE = 444, 445
_ASK_VERSION = 1
_PATH_BENEATH = 1


class Access(IntFlag):
    EXECUTE = 1 << 0
    WRITE_FILE = 1 << 1
    READ_FILE = 1 << 2
    READ_DIR = 1 << 3
    REMOVE_DIR = 1 << 4
    REMOVE_FILE = 1 << 5
    MAKE_DIR = 1 << 7
    MAKE_FILE = 1 << 8
    MOVE = 1 << 13
    TRUNCATE = 1 << 14

    READ = READ_FILE | READ_DIR
    RUN = READ | EXECUTE
    # No links, pipes or devices: the parent opens what it finds in the job folder.
    WORK = READ | WRITE_FILE | REMOVE_DIR | REMOVE_FILE | MAKE_DIR | MAKE_FILE | MOVE | TRUNCATE


_ON_FILES = Access.EXECUTE | Access.WRITE_FILE | Access.READ_FILE | Access.TRUNCATE


@cache
def version() -> int:
    """The kernel's Landlock ABI. Raises `OSError` where there is none."""
    return _syscall(_CREATE_RULESET, None, 0, _ASK_VERSION)


def ruleset(rules: Iterable[tuple[Path, Access]]) -> int:
    """Returns a descriptor for a ruleset that denies all but `rules`, whose paths may be absent."""
    abi = version()
    rights = {1: 13, 2: 14, 3: 15, 4: 15}.get(abi, 16)
    files = (1 << rights) - 1
    tcp = 0b11 if abi >= 4 else 0
    signals_and_sockets = 0b11 if abi >= 6 else 0
    handled = struct.pack("=QQQ", files, tcp, signals_and_sockets)
    descriptor = _syscall(_CREATE_RULESET, handled, len(handled), 0)
    try:
        for path, access in rules:
            _allow(descriptor, path, access.value & files)
    except BaseException:
        os.close(descriptor)
        raise
    return descriptor


def _allow(descriptor: int, path: Path, access: int) -> None:
    try:
        target = os.open(path, os.O_PATH)
    except (FileNotFoundError, NotADirectoryError, PermissionError):
        return
    try:
        if not stat.S_ISDIR(os.fstat(target).st_mode):
            access &= _ON_FILES.value
        _syscall(_ADD_RULE, descriptor, _PATH_BENEATH, struct.pack("=Qi", access, target), 0)
    finally:
        os.close(target)


@cache
def _libc() -> ctypes.CDLL:
    return ctypes.CDLL(None, use_errno=True)


def _syscall(*arguments: int | bytes | None) -> int:
    words = (ctypes.c_long(value) if isinstance(value, int) else value for value in arguments)
    result: int = _libc().syscall(*words)
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result
