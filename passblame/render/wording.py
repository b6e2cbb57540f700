"""The words for the engine's enums, and phrases that several parts of a verdict share."""

import re
from dataclasses import dataclass

from passblame.model.findings import OVERWRITTEN, Finding, Kind
from passblame.render.document import Mark
from passblame.verdict import Failure, Outcome, Releases, Verdict


@dataclass(frozen=True)
class Reading:
    """How an outcome is put to someone who has not read the manual."""

    label: str
    tone: Mark


OUTCOMES = {
    Outcome.PASS_DIVERGED: Reading("A pass broke it", "bad"),
    Outcome.PASS_FAILED: Reading("A pass failed", "bad"),
    Outcome.RUNTIME_DIVERGED: Reading("The runtime is at fault", "bad"),
    Outcome.INPUT_AT_FAULT: Reading("The input is at fault", "bad"),
    Outcome.UNEXPLAINED: Reading("Unexplained", "unknown"),
    Outcome.NO_DIVERGENCE: Reading("No fault found", "good"),
    Outcome.INCONCLUSIVE: Reading("Inconclusive", "unknown"),
}
KINDS = {
    Kind.BINDING_SIZE: "Buffer size",
    Kind.BINDING_RANGE: "Range of an access",
    Kind.BINDING_CONTENTS: "Buffer contents",
    Kind.WORKGROUP_COUNT: "Workgroup count",
    Kind.LIFETIME: "Use after free",
    Kind.RUNTIME_VALUE: "Value in the runtime",
    Kind.WRONG_VALUE: "Wrong value",
    Kind.RACE: "Race",
    Kind.PRECISION: "Lost precision",
    Kind.RESOURCE_LIMIT: "Resource limit",
    Kind.HALT: "Kernel that fails or never ends",
}
_FLAWED = Reading("Nothing failed, but the IR has a flaw", "unknown")
_ROUNDED = Reading("A pass lost precision, as it may", "unknown")
_FAILURES = {
    "error": "stopped with an error",
    "crash": "crashed",
    "hang": "did not finish",
    "wrong_output": "gave a wrong result",
}


def is_flawed(verdict: Verdict) -> bool:
    """Whether a check found something that did no harm here."""
    return verdict.outcome is Outcome.NO_DIVERGENCE and bool(verdict.findings)


def reading(verdict: Verdict) -> Reading:
    kind = verdict.deciding.kind if verdict.deciding else None
    return reading_of(verdict.outcome, kind, bool(verdict.findings))


def reading_of(outcome: Outcome, deciding: Kind | None, has_findings: bool) -> Reading:
    """For a list of jobs, which does not load their verdicts."""
    if outcome is Outcome.NO_DIVERGENCE and has_findings:
        return _FLAWED
    if outcome is Outcome.PASS_DIVERGED and deciding is Kind.PRECISION:
        return _ROUNDED
    return OUTCOMES[outcome]


def kind_of(finding: Finding) -> str:
    return "Overwritten input" if finding.rule == OVERWRITTEN else KINDS[finding.kind]


def what_happened(failure: Failure) -> str:
    sentence = f"The {failure.stage} {_FAILURES[failure.kind]}"
    if failure.failed < failure.attempts:
        sentence += f" in {failure.failed} of {failure.attempts} tries"
    return sentence


def bad_from(releases: Releases) -> str:
    return f"{releases.first_bad}{' or earlier' * releases.or_earlier}"


def back_in(releases: Releases) -> str | None:
    """A release after the fix that has the fault again. `tried` starts with the oldest."""
    names = [one.release for one in releases.tried]
    later = releases.tried[names.index(releases.fixed_in) :] if releases.fixed_in in names else ()
    return next((one.release for one in later if one.result == "bad"), None)


def other_findings(verdict: Verdict) -> list[Finding]:
    return [finding for finding in verdict.findings if finding is not verdict.deciding]


def title_of_the_others(verdict: Verdict) -> str:
    if is_flawed(verdict):
        return "Flaws that were not seen to do harm"
    return "Other findings, which did not decide the verdict"


def count(amount: int, noun: str, plural: str | None = None) -> str:
    return f"{amount:,} {noun if amount == 1 else plural or noun + 's'}"


def as_sentence(clause: str) -> str:
    """A name at its start keeps its case."""
    is_a_word = re.match(r"[a-z]+,? ", clause)
    text = clause[0].upper() + clause[1:] if is_a_word else clause
    return text if text.endswith((".", "?", "!")) else f"{text}."
