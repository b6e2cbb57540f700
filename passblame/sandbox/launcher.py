"""The supervisor: a script that starts one program, confines it, and ends all that it started.

    launcher.py LINE RULESET FILTER MEMORY DISK PROCESSES PROGRAM [ARGUMENT]...

LINE is a socket to the parent. When it closes, also because the parent was killed, the program's
process group is killed. The supervisor reports on it, in lines: `pid N`, `failed WHY`,
`limit NAME` and `status N`. RULESET is a Landlock descriptor, or -1 for no confinement.

It starts with every tool, so it imports little: `signal` alone would add a third to its time.
"""

import _signal as signal  # type: ignore[import-not-found]
import os
import resource
import select
import sys
import time

OWN_PID = 0x7ABCDEF1
"""Stands in the seccomp filter for the program's process id."""

TICK_SECONDS = 0.04
DISK_SECONDS = 0.25


def prctl(*arguments: int) -> None:
    call("prctl", *arguments, *[0] * (5 - len(arguments)))


def call(function: str, *arguments: int) -> None:
    import ctypes

    libc = ctypes.CDLL(None, use_errno=True)
    if getattr(libc, function)(*map(ctypes.c_long, arguments)) < 0:
        raise OSError(f"{function}({arguments[0]}): {os.strerror(ctypes.get_errno())}")


def confine(ruleset: int, program: bytes) -> None:
    import ctypes

    prctl(38, 1)  # PR_SET_NO_NEW_PRIVS
    # Root keeps only CAP_DAC_OVERRIDE, to read an installation that another user owns.
    header, held = (ctypes.c_uint32 * 2)(0x20080522, 0), (ctypes.c_uint32 * 6)()
    call("capget", ctypes.addressof(header), ctypes.addressof(held))
    kept = (ctypes.c_uint32 * 6)(held[0] & 2, held[1] & 2)
    call("capset", ctypes.addressof(header), ctypes.addressof(kept))
    call("syscall", 446, ruleset, 0)  # landlock_restrict_self
    os.close(ruleset)
    program = program.replace(OWN_PID.to_bytes(4, "little"), os.getpid().to_bytes(4, "little"))
    code = ctypes.create_string_buffer(program)
    described = (ctypes.c_uint64 * 2)(len(program) // 8, ctypes.addressof(code))
    prctl(22, 2, ctypes.addressof(described))  # PR_SET_SECCOMP, SECCOMP_MODE_FILTER


def lower(kind: int, value: int) -> None:
    inherited = resource.getrlimit(kind)[0]
    if inherited != resource.RLIM_INFINITY:
        value = min(value, inherited)
    resource.setrlimit(kind, (value, value))


def read(path: str) -> bytes:
    try:
        with open(path, "rb", buffering=0) as file:
            return file.read()
    except OSError:  # The process has ended, or there is no /proc.
        return b""


def listing(path: str) -> list[str]:
    try:
        return os.listdir(path)
    except OSError:
        return []


class Meter:
    """Measures a process group against the limits. The kernel's own limits are backstops only:
    under them a compiler dies in ways that look like its own crashes."""

    def __init__(self, memory: int, disk: int, processes: int) -> None:
        self.memory, self.disk, self.processes = memory, disk, processes
        self.groups: dict[str, int] = {}
        self.was_over = False
        self.disk_due = time.monotonic() + DISK_SECONDS

    def set_backstops(self, confined: bool) -> None:
        lower(resource.RLIMIT_CORE, 0)
        lower(resource.RLIMIT_FSIZE, self.disk)
        if confined:
            lower(resource.RLIMIT_AS, 2 * self.memory + (16 << 30))
            lower(resource.RLIMIT_NOFILE, 1024)
            # This one counts all of the user's threads, so it goes on top of those that exist.
            existing = read("/proc/loadavg").partition(b"/")[2].split()
            if existing:
                lower(resource.RLIMIT_NPROC, int(existing[0]) + self.processes + 4096)

    def exceeded(self, group: int) -> str | None:
        members = self.members(group)
        resident = threads = 0
        for pid in members:
            for line in read(f"/proc/{pid}/status").splitlines():
                if line.startswith((b"RssAnon:", b"RssShmem:", b"VmSwap:")):
                    resident += int(line.split()[1]) * 1024
                elif line.startswith(b"Threads:"):
                    threads += int(line.split()[1])
        # Twice in a row, because a forked process counts double until it runs its program.
        if resident > self.memory and self.was_over:
            return "memory"
        self.was_over = resident > self.memory
        if threads > self.processes:
            return "processes"
        if (start := time.monotonic()) > self.disk_due:
            if self.disk_used(members) > self.disk:
                return "disk"
            self.disk_due = start + max(DISK_SECONDS, 30 * (time.monotonic() - start))
        return None

    def members(self, group: int) -> list[str]:
        known, self.groups = self.groups, {}
        for pid in filter(str.isdigit, listing("/proc")):
            try:
                self.groups[pid] = known.get(pid) or os.getpgid(int(pid))
            except OSError:
                continue
        return [pid for pid, its_group in self.groups.items() if its_group == group]

    def disk_used(self, members: list[str]) -> int:
        total, folders = 0, ["."]
        while folders:
            folder = folders.pop()
            for name in listing(folder):
                try:
                    entry = os.lstat(f"{folder}/{name}")
                except OSError:
                    continue
                total += max(entry.st_blocks * 512, 4096)
                if entry.st_mode & 0o170000 == 0o040000:
                    folders.append(f"{folder}/{name}")
        # Files that were deleted and are still open.
        for link in (
            f"/proc/{pid}/fd/{fd}" for pid in members for fd in listing(f"/proc/{pid}/fd")
        ):
            try:
                entry = os.stat(link)
            except OSError:
                continue
            total += entry.st_blocks * 512 if entry.st_nlink == 0 else 0
        return total


def tell(line: int, text: str) -> None:
    try:
        os.write(line, text.replace("\n", " ").encode(errors="replace") + b"\n")
    except OSError:  # The parent is gone, and the clean-up must go on.
        return


def become(argv: list[str], line: int, ruleset: int, program: bytes, meter: Meter) -> None:
    """Runs in the forked process, and never returns."""
    try:
        os.setpgid(0, 0)
        tell(line, f"pid {os.getpid()}")
        for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(ignored_by_python, signal.SIG_DFL)
        if sys.platform == "linux":
            prctl(1, signal.SIGKILL)  # PR_SET_PDEATHSIG, should the supervisor itself be killed.
        meter.set_backstops(confined=ruleset >= 0)
        if ruleset >= 0:
            confine(ruleset, program)
        os.execv(argv[0], argv)
    except Exception as error:
        tell(line, f"failed {error}")
    finally:
        os._exit(127)


def watch(pid: int, line: int, wakeup: int, meter: Meter) -> None:
    """Returns when the program has ended or must end."""
    parent, events = os.getppid(), select.poll()
    events.register(line, select.POLLIN)
    events.register(wakeup, select.POLLIN)
    # A fork of the parent may hold the line open, so look at the parent too.
    while not events.poll(TICK_SECONDS * 1000) and os.getppid() == parent:
        if limit := meter.exceeded(pid):
            tell(line, f"limit {limit}")
            return


def end(pid: int) -> int:
    """Kills the group before its leader is reaped, while its id cannot be another's."""
    for kill in (os.kill, os.killpg):
        try:
            kill(pid, signal.SIGKILL)
        except OSError:
            continue
    status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    try:
        while True:
            os.waitpid(-pid, 0)
    except ChildProcessError:
        return status


def main() -> None:
    line, ruleset, program = int(sys.argv[1]), int(sys.argv[2]), bytes.fromhex(sys.argv[3])
    meter = Meter(*map(int, sys.argv[4:7]))
    os.set_inheritable(line, False)
    if sys.platform == "linux":
        prctl(36, 1)  # PR_SET_CHILD_SUBREAPER: a container's first process may reap no orphans.
    wakeup, wake = os.pipe()
    os.set_blocking(wake, False)
    signal.set_wakeup_fd(wake)
    for number in (signal.SIGCHLD, signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, lambda *_: None)
    pid = os.fork()
    if pid == 0:
        become(sys.argv[7:], line, ruleset, program, meter)
    try:
        os.close(0)  # Or a write to a program that stopped reading would block, not fail.
        watch(pid, line, wakeup, meter)
    finally:
        tell(line, f"status {end(pid)}")
    os._exit(0)


if __name__ == "__main__":
    main()
