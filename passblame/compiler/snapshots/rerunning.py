"""Runs a failing pass once more, in a way that tells more about its failure."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

from passblame.compiler.job import Job
from passblame.compiler.snapshots.compilation import local
from passblame.compiler.snapshots.printed import Printed, mention_of, read_printed
from passblame.compiler.snapshots.replaying import Replay
from passblame.compiler.snapshots.segment import patience
from passblame.model.constructs import Mention
from passblame.sandbox import Ending, Finished

_ACTION = re.compile(r"^\[thread [^\]]*\] (?:(completed) |begins .*?Action )(.*)", re.MULTILINE)
_PATTERN = re.compile(r'`apply-pattern pattern: (.*?) ?\(((?:%\S+ = )?"[\w.]+"\(.*?)(?:\)`)?')
_LEFT_OUT = re.compile(r"\n\[\.\.\. (\d+) bytes left out \.\.\.\]\n")
_BUFFER = 4096
_LONGEST_WAIT = 5.0
_SYMBOLISING = 30.0


@dataclass(frozen=True)
class LastRewrite:
    """The rewrite pattern that was at work when the pass crashed, or was interrupted."""

    pattern: str
    """Empty if it has no name."""
    ops: tuple[Mention, ...]
    """The op that it was given, then earlier ones: the last may be of its own making."""


def succeeds(job: Job, replayed: Replay, *flags: str, module: Path | None = None) -> bool:
    """Whether the pass gets through with further flags, or on another module."""
    return _again(job, replayed, flags, module).ending is Ending.OK


def last_moments(job: Job, replayed: Replay, *, hangs: bool) -> tuple[LastRewrite | None, Printed]:
    """Logs each rewrite. A pass that hangs is aborted, which flushes the log and prints frames."""
    wait = min(patience(job) / 2, _LONGEST_WAIT) if hangs else None
    finished = _again(job, replayed, ("--log-actions-to=-", "--mlir-disable-threading"), None, wait)
    if finished.ending is not Ending.CRASH:
        return None, Printed()
    rewrite = _last_rewrite(finished.stdout) if _is_flushed(finished.stdout) else None
    return rewrite, replace(read_printed(finished.stderr), errors=(), words=())


def _is_flushed(log: str) -> bool:
    """Some releases die with the end of the log in a buffer, and then whole buffers are left."""
    gap = _LEFT_OUT.search(log)
    size = len(log.encode()) + (int(gap[1]) - len(gap[0]) if gap else 0)
    return size % _BUFFER != 0


def _last_rewrite(log: str) -> LastRewrite | None:
    under_way: list[re.Match[str] | None] = []
    rewrites: list[re.Match[str]] = []
    for completed, action in _ACTION.findall(log):
        if completed:
            under_way[-1:] = []
        else:
            under_way.append(_PATTERN.fullmatch(action))
            rewrites += filter(None, under_way[-1:])
    open_ones = list(filter(None, under_way))
    if not open_ones:
        return None
    # A crash in the printing of an op comes from the pattern that made the op.
    cut_short = not open_ones[-1][0].endswith("`") and len(open_ones) > 1
    last = open_ones[-2 if cut_short else -1]
    earlier = (one for one in reversed(rewrites[-20:]) if one[1] == last[1])
    ops = filter(None, (mention_of(one[2]) for one in (last, *earlier)))
    name = re.sub(r"<.*", "", last[1]).rpartition("::")[2]
    return LastRewrite(name, tuple(dict.fromkeys(ops)))


def _again(
    job: Job,
    replayed: Replay,
    flags: tuple[str, ...],
    module: Path | None,
    abort_after: float | None = None,
) -> Finished:
    assert replayed.finished
    given, other = local(job, replayed.reproducer), local(job, module or replayed.reproducer)
    arguments = [other if word == given else word for word in replayed.finished.argv[1:]]
    timeout = abort_after + _SYMBOLISING if abort_after else patience(job)
    return job.tools.run("iree-opt", [*flags, *arguments], timeout=timeout, abort_after=abort_after)
