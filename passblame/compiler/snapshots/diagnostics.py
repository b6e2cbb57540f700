"""Reads what the compiler wrote to standard error."""

import re
import signal
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from passblame.errors import RequestError
from passblame.sandbox import Ending, Finished
from passblame.verdict import Failure

MESSAGE_LENGTH = 300

_ERROR = re.compile(
    r"^(?:(?P<file>[^\s\"][^\n\"]*?):(?P<line>\d+)(?::(?P<column>\d+))?: )?"
    r"(?:<unknown>: )?error: (?P<text>.*)",
    re.MULTILINE,
)
_FATAL = re.compile(r"Assertion [`'].*failed|LLVM ERROR: .*|UNREACHABLE executed|what\(\): .*")
_PRINTED_OP = re.compile(r'(?:: (?:%\S+ = )?| %\S+ = )"[\w.]+"\(.*')
_UNKNOWN_FLAG = re.compile(r"Unknown command line argument '([^']*)'")
_SUGGESTION = re.compile(r"Did you mean '(--[\w-]{4,})")
_BAD_VALUE = re.compile(r"^\S+: for the (-[\w-]+) option: (.*)", re.MULTILINE)
# Values that only the target's own code can check, so they are reported like faults of the module.
_LATE_REFUSAL = re.compile(
    r"error: (target backend '.*' not registered.*|unregistered device alias.*"
    r"|unknown custom value for.*|(?:Unknown|missing) \w+ target.*|.*did you forget to pass.*)"
    r"|^(Unknown CPU for target architecture.*|Default target backend not registered.*)",
    re.MULTILINE,
)


def compile_failure(finished: Finished) -> Failure:
    """Describes a compile that did not succeed."""
    if finished.ending is Ending.TIMEOUT:
        message = f"the compiler was still running after {finished.seconds:.0f} s"
        return Failure(stage="compile", kind="hang", message=message, signature="compile: hang")
    if finished.ending is Ending.LIMIT:
        message = f"the compiler was stopped by a limit: {finished.detail}"
        return Failure(stage="compile", kind="error", message=message, signature="compile: limit")
    if finished.ending is Ending.CRASH:
        return _crash(finished)
    error = _ERROR.search(finished.stderr)
    if error:
        message, text = _located(error), error["text"]
    else:
        lines = finished.stderr.strip().splitlines()
        message = text = lines[-1] if lines else f"the compiler exited with {finished.status}"
    signature = f"compile: error: {_essence(text)}"
    return Failure(stage="compile", kind="error", message=_short(message), signature=signature)


def faulted_op(finished: Finished) -> str | None:
    """MLIR starts an error about an op with that op's name."""
    error = _ERROR.search(finished.stderr) if finished.ending is Ending.ERROR else None
    named = error and re.match(r"'([\w.]+)' op ", error["text"])
    return named[1] if named else None


def with_first_error(finished: Finished, log: Path) -> Finished:
    """Only the ends of a long standard error are kept, and dumps may surround the diagnostic."""
    if finished.ending is not Ending.ERROR:
        return finished
    with log.open(errors="replace") as lines:
        first = next((line for line in lines if "error: " in line and _ERROR.match(line)), "")
    return replace(finished, stderr=first + finished.stderr)


def first_error(finished: Finished) -> str:
    """The first diagnostic with its line and column, for a module that did not parse or verify."""
    error = _ERROR.search(finished.stderr)
    return _short(_located(error)) if error else compile_failure(finished).message


def rejected_flags(finished: Finished) -> list[str]:
    """The names of the flags that the tool's command-line parser refused."""
    unknown = [flag.partition("=")[0] for flag in _UNKNOWN_FLAG.findall(finished.stderr)]
    return unknown + [name for name, _ in _BAD_VALUE.findall(finished.stderr)]


def raise_for_flags(finished: Finished, flags: Sequence[str], release: str) -> None:
    """Raises `RequestError` if the tool failed because of a flag or its value."""
    if finished.ending not in (Ending.ERROR, Ending.CRASH):
        return
    if unknown := _UNKNOWN_FLAG.search(finished.stderr):
        message = f"IREE {release} has no flag {unknown[1].partition('=')[0]}"
        if suggestion := _SUGGESTION.search(finished.stderr):
            message += f"; did you mean {suggestion[1]}?"
        raise RequestError(message, field="flags")
    if bad := _BAD_VALUE.search(finished.stderr):
        raise RequestError(_short(f"IREE {release} refuses {bad[1]}: {bad[2]}"), field="flags")
    if late := _LATE_REFUSAL.search(finished.stderr):
        reason = late[1] or late[2]
        named = _flag_named_in(flags, finished.stderr[late.start() :]) or "the flags"
        raise RequestError(_short(f"IREE {release} refuses {named}: {reason}"), field="flags")


def _flag_named_in(flags: Sequence[str], text: str) -> str | None:
    """The flag whose value the refusal repeats."""
    value = re.search(r"""['"]([^'"\s]+)['"]|not registered: (\S+)""", text)
    wanted = value and (value[1] or value[2])
    return next((flag for flag in flags if flag.partition("=")[2] == wanted), None)


def _crash(finished: Finished) -> Failure:
    try:
        cause = signal.Signals(-finished.status).name
    except ValueError:
        cause = f"status {finished.status}"
    message, signature = f"the compiler crashed with {cause}", "compile: crash"
    # Bad memory accesses end in different signals and frames from run to run, so only a stated
    # reason goes into the signature.
    if fatal := _FATAL.search(finished.stderr):
        message += f": {fatal[0]}"
        signature += f": {_essence(fatal[0])}"
    return Failure(stage="compile", kind="crash", message=_short(message), signature=signature)


def _located(error: re.Match[str]) -> str:
    text = _PRINTED_OP.sub("", error["text"]).rstrip(": ")
    if not error["line"] or error["line"] == "0":
        return text
    place = [error["file"].rpartition("/")[2], error["line"], error["column"]]
    return f"{':'.join(filter(None, place))}: {text}"


def _essence(text: str) -> str:
    """Leaves out what changes between two occurrences: names, paths, addresses and numbers."""
    text = _PRINTED_OP.sub("", text).replace(" that was explicitly marked illegal", "")
    text = re.sub(r"[%@^][\w$.#-]+", "_", text)
    text = re.sub(r"\S*/\S+", "PATH", text)
    text = re.sub(r"\b0x[0-9a-fA-F]{6,}\b|\b\d+\b", "N", text)
    return " ".join(text.split()).rstrip(": ")[:160]


def _short(message: str) -> str:
    return message if len(message) <= MESSAGE_LENGTH else message[: MESSAGE_LENGTH - 3] + "..."
