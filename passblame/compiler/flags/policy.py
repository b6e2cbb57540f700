"""Which flags are passed on, which are dropped, and which are refused.

This is not the security boundary: a module alone can name files, so confinement is. The policy
turns what confinement would block into a message that names the flag.
"""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto

from passblame.compiler.flags.syntax import name_of, normalise, quoted, refusal
from passblame.compiler.flags.targets import default_target
from passblame.errors import RequestError


@dataclass(frozen=True)
class VettedFlags:
    flags: tuple[str, ...]
    notes: tuple[str, ...]
    assumptions: tuple[str, ...]


class Effect(Enum):
    ORDINARY = auto()
    OUTPUT = auto()
    STARTS_CODE = auto()
    READS_FILES = auto()
    FOREIGN = auto()


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns))


# Patterns, not lists, so that the flags of a future release fall on the safe side. The first
# that matches the whole name decides.
_EFFECTS = {
    Effect.STARTS_CODE: _any_of(
        r".*-(linker|plugin)-path",
        r"iree-hal-preprocess-executables-with",
        r"iree-cuda-use-ptxas.*",
        r"(iree-)?load(-.*plugin)?",
        r"exec-on-ir-change|print-changed-.*-path|print-on-crash-path",
    ),
    Effect.OUTPUT: _any_of(
        r"o|output-format|compile-to|split-input-file|emit-mlir-bytecode.*",
        r"h|help.*|version|debug|debug-only|stats.*|time-passes|remarks-.*",
        r"(.*-)?(dump|print)(-.*)?",
        r".*-(to|output-file|output-path|output-format|source-listing)",
        r"mlir-(elide|timing|pass-statistics|pretty|use-nameloc|pass-pipeline-.*-reproducer).*",
        r"mlir-generate-reproducer|log-mlir-actions-filter",
        r"iree-(.*-)?list-.*|iree-consteval-jit-debug",
        r"iree-llvmcpu-(keep-linker-artifacts|link-static)",
        r"iree-opt-(export|splat)-parameters|iree-parameter-(export|splat)",
    ),
    Effect.READS_FILES: _any_of(
        r"iree-.*-(path|file|filename|file-name|dir|directory|library|from)",
        r"iree-hal-substitute-.*|iree-.*-use-transform-dialect|iree-link-bitcode",
        r"iree-opt-import-parameters|iree-parameter-import",
    ),
    Effect.ORDINARY: _any_of(r"iree-.*|compile-from|compile-mode|verify|mlir-disable-threading"),
}
_REASONS = {
    Effect.STARTS_CODE: "it starts a program or loads code",
    Effect.READS_FILES: "it reads files",
    Effect.FOREIGN: "it is unknown, or one of LLVM's own, and only --iree-* flags are taken",
}
_HOW_TO_TRUST = "On the command line, --trust allows it for files of your own."


def effect_of(name: str) -> Effect:
    matching = (effect for effect, names in _EFFECTS.items() if names.fullmatch(name))
    return next(matching, Effect.FOREIGN)


def vet(flags: Sequence[str], *, trusted: bool) -> VettedFlags:
    """Turns a reporter's flags into ours, or raises a `RequestError` that names the flag."""
    kept, dropped = [], []
    for flag in normalise(flags):
        name, value = name_of(flag), flag.partition("=")[2]
        effect = effect_of(name)
        if effect is Effect.OUTPUT:
            dropped.append("-o" if name == "o" else f"--{name}")
        elif not trusted:
            _check_untrusted(name, value, effect)
            kept.append(flag)
        elif effect in (Effect.READS_FILES, Effect.STARTS_CODE):
            kept.append(f"--{name}={_with_absolute_paths(value)}")
        else:
            kept.append(flag)
    notes = tuple(
        f"Dropped {name}: passblame chooses the compiler's output and dumps itself."
        for name in dict.fromkeys(dropped)
    )
    added, assumptions = default_target(kept)
    return VettedFlags((*kept, *added), notes, assumptions)


def check_pipeline(pipeline: str, *, trusted: bool) -> None:
    """Refuses a textual pass pipeline whose options name files."""
    if not trusted and (reason := _pipeline_problem(pipeline)):
        message = f"The pass pipeline is refused: {reason}. {_HOW_TO_TRUST}"
        raise RequestError(message, field="pass_pipeline")


def _check_untrusted(name: str, value: str, effect: Effect) -> None:
    reason = _REASONS.get(effect)
    if not reason and name.endswith("pipeline"):
        reason = _pipeline_problem(value)
    if not reason and "/" in value:
        reason = f"its value {quoted(value)} names a file"
    if reason:
        raise refusal(f"The flag --{name} is refused: {reason}. {_HOW_TO_TRUST}")


def _pipeline_problem(pipeline: str) -> str | None:
    for option in re.finditer(r"([\w-]+)\s*(=?)", pipeline):
        if option[2] and re.search(r"path|file|librar|dir(?!ect)|directory", option[1], re.I):
            return f"the pass option {quoted(option[1])} names a file"
    return "a pass option names a file" if "/" in pipeline else None


def _with_absolute_paths(value: str) -> str:
    """The tools run in the job folder. Values look like `path`, `key=path`, `path@symbol`."""
    pieces = re.split(r"([,=@])", value)
    return "".join(
        os.path.abspath(piece)
        if index % 2 == 0
        and pieces[index + 1 : index + 2] != ["="]
        and pieces[index - 1 : index] != ["@"]
        and os.path.exists(piece)
        else piece
        for index, piece in enumerate(pieces)
    )
