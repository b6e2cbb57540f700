"""Brings every spelling that LLVM's parser takes to one: `--name=value`."""

import re
from collections import deque
from collections.abc import Sequence

from passblame.errors import RequestError

MAX_FLAGS = 500
MAX_FLAG_LENGTH = 20_000

_FLAG = re.compile(r"--?([A-Za-z][A-Za-z0-9_.-]*)(?:=(.*))?", re.DOTALL)
_NOT_TEXT = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f\ud800-\udfff]")
_MODULE_FILE = re.compile(r".*\.mlir(bc)?|-", re.DOTALL)
_TAKES_A_VALUE = re.compile(
    r"o|compile-(from|to|mode)|iree-(input-type|execution-model|link-bitcode)"
    r"|(?!.*-list-|split-input-file).*-(backends?|device|target|cpu|features|triple|level|bits|pass-pipeline"
    r"|to|path|file|filename|file-name|library|listing|source|configuration)"
)


def normalise(words: Sequence[str]) -> tuple[str, ...]:
    """Gives every flag a value, so that none can swallow the argument that we put after it."""
    if isinstance(words, str):
        raise refusal("The flags must be a list, with one flag in each entry.")
    if len(words) > MAX_FLAGS:
        raise refusal(f"There are {len(words)} flags, and at most {MAX_FLAGS} are taken.")
    pending = deque(_checked(word) for word in words if word.strip() not in ("", "--"))
    flags = []
    while pending:
        name, value = _split(pending.popleft())
        if value is None:
            value = _take_value(name, pending)
        flags.append(f"--{name}={value}")
    return tuple(flags)


def name_of(flag: str) -> str:
    """The name of a normalised flag, without its dashes."""
    return flag.partition("=")[0].lstrip("-")


def values_of(flags: Sequence[str], name: str) -> list[str]:
    return [flag.partition("=")[2] for flag in flags if name_of(flag) == name]


def value_of(flags: Sequence[str], name: str) -> str | None:
    """The value in force for the flag called `name` (no dashes): the last one given."""
    return next(reversed(values_of(flags, name)), None)


def is_on(flags: Sequence[str], name: str, default: bool = False) -> bool:
    value = value_of(flags, name)
    return default if value is None else value.lower() not in ("false", "0")


def with_flags(flags: Sequence[str], overrides: Sequence[str]) -> tuple[str, ...]:
    """Sets `overrides` on top of `flags`. Each replaces every flag of its name."""
    added = normalise(overrides)
    replaced = {name_of(flag) for flag in added}
    return (*(flag for flag in flags if name_of(flag) not in replaced), *added)


def refusal(message: str) -> RequestError:
    return RequestError(message, field="flags")


def quoted(word: str) -> str:
    """A user's word, short and printable enough for a message."""
    return repr(word if len(word) <= 80 else word[:77] + "...")


def _checked(word: str) -> str:
    if len(word) > MAX_FLAG_LENGTH:
        raise refusal(f"The flag {quoted(word)} is longer than {MAX_FLAG_LENGTH} characters.")
    if _NOT_TEXT.search(word):
        raise refusal(f"The flag {quoted(word)} holds a character that is not text.")
    return word.strip()


def _split(word: str) -> tuple[str, str | None]:
    if word.startswith("@"):
        raise refusal(f"{quoted(word)} reads flags from a file. Give the flags themselves.")
    match = _FLAG.fullmatch(word)
    if word.startswith("-") and re.search(r"\s--[a-z]" if match else r"\s", word):
        raise refusal(f"{quoted(word)} holds several words. Give each flag by itself.")
    if not match:
        raise refusal(
            f"{quoted(word)} is not a flag. Give only iree-compile's flags, "
            "without the command's name or the module's."
        )
    return match[1], match[2]


def _take_value(name: str, pending: deque[str]) -> str:
    following = pending[0] if pending and not re.match(r"--?[A-Za-z]", pending[0]) else None
    if _TAKES_A_VALUE.fullmatch(name):
        if following is None:
            raise refusal(f"The flag --{name} needs a value.")
    elif following is None or following.startswith("@") or _MODULE_FILE.fullmatch(following):
        return "true"
    return pending.popleft()
