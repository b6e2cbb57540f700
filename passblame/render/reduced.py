"""A reduced request in words, and as the commands that make it again."""

import re

from passblame.request import COMPARISON, DEFAULT_TIMEOUT
from passblame.verdict import Outcome, Reduced, Verdict

MODULE = "reduced.mlir"
NOT_IREES_FAULT = "The mistake is in the module or its inputs, and not in IREE."
_FOR_THE_TOOL = re.compile(r"[^=]*$|&?(\d+x)*([su]?i(8|16|32|64)|b?f16|f32|f64)=")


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


def setting_words(reduced: Reduced) -> list[str]:
    """The options of `passblame bisect` that none of IREE's tools has."""
    return [
        *([] if reduced.run else ["--no-run"]),
        *([] if reduced.timeout == DEFAULT_TIMEOUT else [f"--timeout={reduced.timeout:g}"]),
        *([f"--symptom={' '.join(reduced.symptom.split())}"] if reduced.symptom else []),
    ]


def option_words(reduced: Reduced) -> list[str]:
    """For `passblame bisect`: all but the module and the release."""
    return [
        *call_words(reduced),
        *([f"--pass-pipeline={reduced.pass_pipeline}"] if reduced.pass_pipeline else []),
        *setting_words(reduced),
        "--",
        *reduced.flags,
    ]


def bisect_words(reduced: Reduced) -> list[str]:
    return ["passblame", "bisect", MODULE, f"--iree={reduced.iree}", *option_words(reduced)]


def clipped(line: str, most: int = 400) -> str:
    return line if len(line) <= most else f"{line[:most]} ..."


def compile_words(reduced: Reduced) -> list[str]:
    """Without the module and the output."""
    if pipeline := " ".join((reduced.pass_pipeline or "").split()):
        # passblame takes a bare list of passes, and `iree-opt` does not.
        if not re.match(r"(builtin\.module|any) ?\(", pipeline):
            pipeline = f"builtin.module({pipeline})"
        return ["iree-opt", f"--pass-pipeline={pipeline}", *reduced.flags]
    return ["iree-compile", *reduced.flags]


def run_words(reduced: Reduced, device: str = "local-task") -> list[str]:
    """Without the module."""
    return ["iree-run-module", f"--device={device}", *call_words(reduced)]


def failing_run_words(verdict: Verdict, reduced: Reduced) -> list[str]:
    """As `run_words`, but with several workers where the fault may need them on a small machine."""
    failure = verdict.failure
    is_rare = failure is not None and failure.failed < failure.attempts
    may_be_a_race = is_rare or verdict.outcome is Outcome.RUNTIME_DIVERGED
    return [*run_words(reduced), *["--task_topology_group_count=4"] * may_be_a_race]


def has_plain_values(reduced: Reduced) -> bool:
    """`iree-run-module` reads and compares fewer types than passblame does."""
    return all(map(_FOR_THE_TOOL.match, (*reduced.inputs, *reduced.expected_outputs)))


def shows_in_a_run(verdict: Verdict, reduced: Reduced) -> bool:
    """Whether `iree-run-module` itself fails, by the verdict of the reduced request."""
    failure = verdict.failure
    if failure is None or failure.stage != "run" or verdict.side_finding:
        return False
    # passblame makes up the inputs that a request leaves out, and the tool does not.
    takes_inputs = re.search(rf'@"?{re.escape(reduced.function or "")}"?\(%\w+:', reduced.module)
    if takes_inputs and not reduced.inputs:
        return False
    if not has_plain_values(reduced):
        return False
    return failure.kind != "wrong_output" or bool(reduced.expected_outputs)
