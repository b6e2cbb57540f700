"""Builds the seccomp filter, which closes what Landlock leaves open.

That is the network, other processes, files' metadata, kernel objects that would outlive the
job, and leaving the process group by which the supervisor finds and ends everything.
"""

import errno
import os
import struct
from collections.abc import Sequence
from functools import cache

from passblame.sandbox.launcher import OWN_PID

MACHINES = {"x86_64": 0xC000003E, "aarch64": 0xC00000B7}
"""Their audit codes, in the order of the tables' columns."""

REFUSED: dict[str, tuple[int, int | None]] = {
    "socket": (41, 198),
    "socketpair": (53, 199),
    # Other processes.
    "ptrace": (101, 117),
    "process_vm_readv": (310, 270),
    "process_vm_writev": (311, 271),
    "tkill": (200, 130),
    "setpriority": (141, 140),
    "ioprio_set": (251, 30),
    "sched_setparam": (142, 118),
    "sched_setscheduler": (144, 119),
    "sched_setattr": (314, 274),
    # Leaving the group or the namespaces.
    "setsid": (112, 157),
    "setpgid": (109, 154),
    "unshare": (272, 97),
    "setns": (308, 268),
    "mount": (165, 40),
    "chroot": (161, 51),
    # Files, in ways that Landlock does not see, or not in its first versions.
    "chmod": (90, None),
    "fchmod": (91, 52),
    "fchmodat": (268, 53),
    "chown": (92, None),
    "fchown": (93, 55),
    "lchown": (94, None),
    "fchownat": (260, 54),
    "utime": (132, None),
    "utimes": (235, None),
    "futimesat": (261, None),
    "utimensat": (280, 88),
    "setxattr": (188, 5),
    "lsetxattr": (189, 6),
    "fsetxattr": (190, 7),
    "removexattr": (197, 14),
    "lremovexattr": (198, 15),
    "fremovexattr": (199, 16),
    "truncate": (76, 45),
    "open_by_handle_at": (304, 265),
    "inotify_add_watch": (254, 27),
    "fanotify_init": (300, 262),
    # Kernel objects that are shared with others or escape the limits.
    "add_key": (248, 217),
    "request_key": (249, 218),
    "keyctl": (250, 219),
    "shmget": (29, 194),
    "shmat": (30, 196),
    "shmctl": (31, 195),
    "semget": (64, 190),
    "semop": (65, 193),
    "semctl": (66, 191),
    "semtimedop": (220, 192),
    "msgget": (68, 186),
    "msgsnd": (69, 189),
    "msgrcv": (70, 188),
    "msgctl": (71, 187),
    "mq_open": (240, 180),
    "mq_unlink": (241, 181),
    "memfd_create": (319, 279),
    "bpf": (321, 280),
    "perf_event_open": (298, 241),
    "userfaultfd": (323, 282),
    "syslog": (103, 116),
}
EXAMINED: dict[str, tuple[int, int | None]] = {
    "kill": (62, 129),
    "tgkill": (234, 131),
    "rt_sigqueueinfo": (129, 138),
    "rt_tgsigqueueinfo": (297, 240),
    "prlimit64": (302, 261),
    "clone": (56, 220),
    "fcntl": (72, 25),
    "ioctl": (16, 29),
    "open": (2, None),
    "openat": (257, 56),
    "fallocate": (285, 47),
    "close_range": (436, 436),
    "faccessat2": (439, 439),
    "epoll_pwait2": (441, 441),
}

# Calls from this number on (io_uring, clone3, pidfd, x32's, and all future ones) look absent,
# as on a kernel before 5.1, and their callers fall back.
_FIRST_NEW_CALL = 424
_SET_OWNER_OR_LEASE = (8, 15, 1024)
_HARMLESS_IOCTLS = (0x5401, 0x5413, 0x541B, 0x5421, 0x5450, 0x5451)
_NEW_NAMESPACE_OR_PARENT = 0x7E028000

_LOAD, _AND, _IF_EQUAL, _IF_AT_LEAST, _IF_ANY_BIT, _RETURN = 0x20, 0x54, 0x15, 0x35, 0x45, 0x06
_NUMBER, _MACHINE, _ARGUMENTS = 0, 4, 16

Instruction = tuple[int, int, int, int]
"""The operation, how far to jump if true and if false, and the operand."""

_ALLOW: Instruction = (_RETURN, 0, 0, 0x7FFF0000)
_KILL: Instruction = (_RETURN, 0, 0, 0x80000000)


@cache
def program(machine: str) -> bytes:
    """The filter in classic BPF. The launcher replaces `OWN_PID` in it."""
    column = list(MACHINES).index(machine)
    numbers = {name: row[column] for name, row in (REFUSED | EXAMINED).items()}
    code = [(_LOAD, 0, 0, _MACHINE), (_IF_EQUAL, 1, 0, MACHINES[machine]), _KILL]
    code.append((_LOAD, 0, 0, _NUMBER))
    for name, rule in _rules().items():
        if (number := numbers[name]) is not None:
            code += [(_IF_EQUAL, 0, len(rule), number), *rule]
    code += [(_IF_AT_LEAST, 0, 1, _FIRST_NEW_CALL), _fail(errno.ENOSYS), _ALLOW]
    return b"".join(struct.pack("=HBBI", *instruction) for instruction in code)


def _rules() -> dict[str, list[Instruction]]:
    refuse = _fail(errno.EPERM)
    to_itself = _choose(0, [OWN_PID], _ALLOW, refuse)
    return {
        **{name: [refuse] for name in REFUSED},
        # Landlock scopes signals only from Linux 6.12.
        "kill": to_itself,
        "tgkill": to_itself,
        "rt_sigqueueinfo": to_itself,
        "rt_tgsigqueueinfo": to_itself,
        "prlimit64": _choose(0, [0], _ALLOW, refuse),
        "clone": [_argument(0), (_IF_ANY_BIT, 0, 1, _NEW_NAMESPACE_OR_PARENT), refuse, _ALLOW],
        "fcntl": _choose(1, _SET_OWNER_OR_LEASE, refuse, _ALLOW),
        "ioctl": _choose(1, _HARMLESS_IOCTLS, _ALLOW, _fail(errno.ENOTTY)),
        "open": _no_truncating_reads(1),
        "openat": _no_truncating_reads(2),
        # It could take a disk's whole space in one call.
        "fallocate": [_fail(errno.EOPNOTSUPP)],
        "close_range": [_ALLOW],
        "faccessat2": [_ALLOW],
        "epoll_pwait2": [_ALLOW],
    }


def _no_truncating_reads(index: int) -> list[Instruction]:
    """Before Linux 6.2, Landlock lets a file that may only be read be opened with `O_TRUNC`."""
    without_writing = [os.O_TRUNC | os.O_RDONLY, os.O_TRUNC | os.O_ACCMODE]
    load, *rest = _choose(index, without_writing, _fail(errno.EACCES), _ALLOW)
    return [load, (_AND, 0, 0, os.O_TRUNC | os.O_ACCMODE), *rest]


def _choose(
    index: int, values: Sequence[int], if_among: Instruction, otherwise: Instruction
) -> list[Instruction]:
    tests = [(_IF_EQUAL, len(values) - place, 0, value) for place, value in enumerate(values)]
    return [_argument(index), *tests, otherwise, if_among]


def _argument(index: int) -> Instruction:
    """Loads the low half, which is all that the kernel reads of the arguments examined here."""
    return (_LOAD, 0, 0, _ARGUMENTS + 8 * index)


def _fail(error: int) -> Instruction:
    return (_RETURN, 0, 0, 0x00050000 | error)
