"""A reduced request in words, and as the commands that make it again."""

from passblame.request import COMPARISON, DEFAULT_TIMEOUT
from passblame.verdict import Reduced

MODULE = "reduced.mlir"


def how_reduced(reduced: Reduced) -> str:
    before, after = reduced.ops_before, reduced.ops_after
    size = f"From {before:,} ops to {after:,}" if after < before else f"Still {after:,} ops"
    sentences = [f"{size}, with the same fault."]
    if not reduced.checked:
        sentences.append("This is the best so far.")
    elif not reduced.finished:
        sentences.append("The time ran out, so more may go.")
    if reduced.files:
        sentences.append(f"It needs the data in {', '.join(reduced.files)}.")
    return " ".join(sentences)


def comparison_words(reduced: Reduced) -> list[str]:
    """Both passblame and `iree-run-module` take these."""
    given = ((name, getattr(reduced, name)) for name in COMPARISON)
    return [
        *(f"--expected_output={value}" for value in reduced.expected_outputs),
        *(f"--{name}={value}" for name, value in given if value is not None),
    ]


def call_words(reduced: Reduced) -> list[str]:
    return [
        *([f"--function={reduced.function}"] if reduced.function else []),
        *(f"--parameters={entry}" for entry in reduced.parameters),
        *(f"--input={value}" for value in reduced.inputs),
        *comparison_words(reduced),
    ]


def option_words(reduced: Reduced) -> list[str]:
    """For `passblame bisect`: all but the module and the release."""
    return [
        *call_words(reduced),
        *([f"--pass-pipeline={reduced.pass_pipeline}"] if reduced.pass_pipeline else []),
        *([] if reduced.run else ["--no-run"]),
        *([] if reduced.timeout == DEFAULT_TIMEOUT else [f"--timeout={reduced.timeout:g}"]),
        "--",
        *reduced.flags,
    ]


def bisect_words(reduced: Reduced) -> list[str]:
    return ["passblame", "bisect", MODULE, f"--iree={reduced.iree}", *option_words(reduced)]


def clipped(line: str, most: int = 400) -> str:
    return line if len(line) <= most else f"{line[:most]} ..."
