"""Reads what the compiler wrote to standard error."""

import re
import signal
from collections.abc import Sequence
from dataclasses import replace

from passblame.compiler.snapshots.printed import Printed, read_printed, short
from passblame.errors import RequestError
from passblame.sandbox import Ending, Finished
from passblame.verdict import Failure

MESSAGE_LENGTH = 300

BACKEND_ERROR = re.compile(r"^error: ", re.MULTILINE)
"""MLIR's own errors start with a location, if only with `<unknown>`."""

_TOOL_ERROR = re.compile(r"[\w./+-]+: (?:fatal )?[eE]rror: (.*)")
_NO_LINKER = re.compile(
    r"^No \w+ linker tool|^error: required embedded linker|error: failed to find a target linker",
    re.MULTILINE,
)
_FAILED_LINK = re.compile(r"^Linking failed;.*\n\n(.*)", re.MULTILINE)
_NO_BITCODE = re.compile(r"error: AMD bitcode module is required")
_FATAL = re.compile(r"Assertion [`'].*failed|LLVM ERROR: .*|UNREACHABLE executed|what\(\): .*")
_UNKNOWN_FLAG = re.compile(r"Unknown command line argument '([^']*)'")
_SUGGESTION = re.compile(r"Did you mean '(--[\w-]{4,})")
_BAD_VALUE = re.compile(r"^\S+: for the (-[\w-]+) option: (.*)", re.MULTILINE)
# Values that only the target's own code can check, so they are reported like faults of the module.
_LATE_REFUSAL = re.compile(
    r"error: (target backend '.*' not registered.*|unregistered device alias.*"
    r"|unknown custom value for.*|(?:Unknown|missing) \w+ target.*|.*did you forget to pass.*)"
    r"|^(Unknown CPU for target architecture.*|Default target backend not registered.*"
    r"|LLVM ERROR: createTargetMachine.*)",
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
    printed = read_printed(finished.stderr)
    if printed.errors:
        message, text = _located(printed), printed.errors[0].text
    else:
        lines = finished.stderr.strip().splitlines()
        message = text = lines[-1] if lines else f"the compiler exited with {finished.status}"
    return Failure(
        stage="compile",
        kind="error",
        message=_short(message),
        signature=f"compile: error: {_essence(text)}",
        output=printed.digest(),
    )


def as_failed(finished: Finished) -> Finished:
    """LLVM's backends report an error and go on, and IREE then exits with 0 all the same."""
    failed = finished.ending is Ending.OK and BACKEND_ERROR.search(finished.stderr)
    return replace(finished, ending=Ending.ERROR) if failed else finished


def passing_complaints(finished: Finished) -> list[str]:
    """Notes on what a compile that succeeded printed: errors that it got over, LLVM's warnings."""
    if finished.ending is not Ending.OK:
        return []
    printed = read_printed(finished.stderr)
    said = [*printed.errors, *(warning for warning in printed.warnings if not warning.location)]
    lines = dict.fromkeys(_short(str(replace(one, op=None))) for one in said)
    return [f"The compile succeeds, but prints: {line}" for line in list(lines)[:3]]


def obstacle(finished: Finished) -> str | None:
    """What this machine lacks, if that is why the compile failed."""
    text = finished.stderr if finished.ending is Ending.ERROR else ""
    if _NO_LINKER.search(text):
        return "this machine has no system linker for the target"
    link = _FAILED_LINK.search(text)
    # A missing symbol is missing for any linker. IREE's own knows every target.
    if link and "iree-lld" not in link[1] and not re.search("undefined (symbol|reference)", text):
        return "this machine's system linker cannot link for the target"
    if _NO_BITCODE.search(text):
        return "this IREE lacks the bitcode libraries for AMD's GPUs"
    return None


def first_error(finished: Finished) -> str:
    """The first diagnostic with its line and column, for a module that did not parse or verify."""
    printed = read_printed(finished.stderr)
    return _short(_located(printed)) if printed.errors else compile_failure(finished).message


def rejected_flags(finished: Finished) -> list[str]:
    """The names of the flags that the tool's command-line parser refused."""
    return unknown_flags(finished) + [name for name, _ in _BAD_VALUE.findall(finished.stderr)]


def unknown_flags(finished: Finished) -> list[str]:
    return [flag.partition("=")[0] for flag in _UNKNOWN_FLAG.findall(finished.stderr)]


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
    printed = read_printed(finished.stderr)
    if fatal := _FATAL.search(finished.stderr):
        message += f": {fatal[0]}"
        signature += f": {_essence(fatal[0])}"
    elif printed.frames:
        message += f" in {printed.frames[0]}"
    return Failure(
        stage="compile",
        kind="crash",
        message=_short(message),
        signature=signature,
        output=printed.digest(),
    )


def _located(printed: Printed) -> str:
    """The first error. If a tool failed, the compiler's error only points at the tool's."""
    error = printed.errors[0]
    causes = (found[1] for line in printed.words if (found := _TOOL_ERROR.match(line)))
    text = error.brief
    if cause := next(causes, None):
        text = f"{text.partition(' (check above')[0]}: {cause}"
    return f"{error.location}: {text}" if error.location else text


def _essence(text: str) -> str:
    """Leaves out what changes between two occurrences: names, paths, addresses and numbers."""
    text = text.replace(" that was explicitly marked illegal", "")
    text = re.sub(r"[%@^][\w$.#-]+", "_", text)
    text = re.sub(r"\S*/\S+", "PATH", text)
    text = re.sub(r"\b0x[0-9a-fA-F]{6,}\b|\b\d+\b", "N", text)
    return " ".join(text.split()).rstrip(": ")[:160]


def _short(message: str) -> str:
    return short(message, MESSAGE_LENGTH)
