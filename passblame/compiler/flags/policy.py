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
    withheld: tuple[str, ...] = ()
    """The dropped flags that change which passes run, with their paths in the job folder."""


class Effect(Enum):
    ORDINARY = auto()
    TUNING = auto()
    """One of LLVM's own, which reaches nothing outside the compiler."""
    OUTPUT = auto()
    WRITES_FILE = auto()
    """The compile needs the file, so the flag stays and its path moves into the job folder."""
    BUNDLED = auto()
    """It points at something that each release brings along."""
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
    Effect.WRITES_FILE: _any_of(r"iree-llvmcpu-static-library-output-path"),
    Effect.BUNDLED: _any_of(r"iree-(hip|rocm)-bc-dir"),
    Effect.OUTPUT: _any_of(
        r"o|output-format|compile-to|split-input-file|emit-mlir-bytecode.*",
        r"h|help.*|version|debug|debug-only|stats.*|time-passes|remarks-.*",
        r"(.*-)?(dump|print)(-.*)?",
        r".*-(to|output-file|output-path|output-format|source-listing)",
        r"mlir-(elide|timing|pass-statistics|pretty|use-nameloc|pass-pipeline-.*-reproducer).*",
        r"mlir-generate-reproducer|log-mlir-actions-filter",
        r"iree-(.*-)?list-.*|iree-consteval-jit-debug",
        r"iree-llvmcpu-keep-linker-artifacts",
        r"iree-opt-(export|splat)-parameters|iree-parameter-(export|splat)",
    ),
    Effect.READS_FILES: _any_of(
        r"iree-.*-(path|file|filename|file-name|dir|directory|library|from)",
        r"iree-hal-substitute-.*|iree-.*-use-transform-dialect|iree-link-bitcode",
        r"iree-opt-import-parameters|iree-parameter-import",
    ),
    Effect.ORDINARY: _any_of(r"iree-.*|compile-from|compile-mode|verify|mlir-disable-threading"),
    Effect.FOREIGN: _any_of(
        r"(.*-)?(files?|filename|paths?|dir|plugin|dot|view\w*|channel|summary|replay|csv)(-.*)?",
        r"mlir-.*|(start|stop)-(before|after)",
    ),
    Effect.TUNING: _any_of(
        r"(aarch64|amdgpu|arm|nvptx|riscv|sve|wasm|x86)-.*",
        r"(.*-)?(enable|disable|force|threshold|limit|max|min|unroll|inline|vectorize\w*)(-.*)?",
        r"(licm|loop|lsr|gvn|misched|regalloc|sched|slp|prefer|align|tail|instcombine)-.*",
        r"global-isel.*|fast-isel.*|fp-contract",
    ),
}
# What is dropped, and yet adds passes, takes some away or changes what is read.
_SHAPES_THE_COMPILE = _any_of(
    r"compile-to|split-input-file|(.*-)?output-format",
    r"iree-opt-(export|splat)-parameters|iree-parameter-(export|splat|encoder-output-file)",
    r"iree-hal-dump-executable-(benchmarks|files)-to",
)
_TAKES_NO_PATH = _any_of(r"compile-to|split-input-file|.*output-format")
_REASONS = {
    Effect.STARTS_CODE: "it starts a program or loads code",
    Effect.READS_FILES: "it reads files",
    Effect.FOREIGN: "it is neither an --iree-* flag nor one that tunes LLVM",
}
_HOW_TO_TRUST = "On the command line, --trust allows it for files of your own."


def effect_of(name: str) -> Effect:
    matching = (effect for effect, names in _EFFECTS.items() if names.fullmatch(name))
    return next(matching, Effect.FOREIGN)


def steers_passes(flag: str) -> bool:
    """Whether a pass may read the flag, under `iree-opt` too."""
    return name_of(flag).startswith("iree-") or tunes_llvm(flag)


def tunes_llvm(flag: str) -> bool:
    return effect_of(name_of(flag)) is Effect.TUNING


def vet(flags: Sequence[str], *, trusted: bool) -> VettedFlags:
    """Turns a reporter's flags into ours, or raises a `RequestError` that names the flag."""
    kept, withheld, notes = [], [], []
    for flag in normalise(flags):
        name, value = name_of(flag), flag.partition("=")[2]
        effect = effect_of(name)
        if effect is Effect.OUTPUT:
            shown = "-o" if name == "o" else f"--{name}"
            notes.append(
                f"Dropped {shown}: passblame chooses the compiler's output and dumps itself."
            )
            if _SHAPES_THE_COMPILE.fullmatch(name):
                withheld.append(
                    flag if _TAKES_NO_PATH.fullmatch(name) else _in_the_job(name, value)
                )
        elif effect is Effect.WRITES_FILE:
            kept.append(_in_the_job(name, value))
            notes.append(f"The file of --{name} goes to passblame's own folder, and is not kept.")
        elif effect is Effect.BUNDLED:
            if trusted and os.path.isdir(value):
                kept.append(f"--{name}={os.path.abspath(value)}")
            else:
                notes.append(f"Dropped --{name}: the release's own bitcode is used.")
        elif not trusted:
            _check_untrusted(name, value, effect)
            kept.append(flag)
        elif effect in (Effect.READS_FILES, Effect.STARTS_CODE):
            kept.append(f"--{name}={_with_absolute_paths(value)}")
        else:
            kept.append(flag)
    added, assumptions = default_target(kept)
    return VettedFlags((*kept, *added), tuple(dict.fromkeys(notes)), assumptions, tuple(withheld))


def check_pipeline(pipeline: str, *, trusted: bool) -> None:
    """Refuses a textual pass pipeline whose options name files."""
    if not trusted and (reason := _pipeline_problem(pipeline)):
        message = f"The pass pipeline is refused: {reason}. {_HOW_TO_TRUST}"
        raise RequestError(message, field="pass_pipeline")


def _in_the_job(name: str, value: str) -> str:
    """The tools run in the job folder. A value is `path` or `scope=path`, and its suffix counts."""
    scope = re.match(r"(\w+=)?", value)
    suffix = re.search(r"(\.\w{1,12})?$", value)
    assert scope and suffix
    return f"--{name}={scope[0]}passblame-{name}{suffix[0]}"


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
