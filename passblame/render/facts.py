"""The short facts of a verdict: who is to blame, what is wrong, and what the pass changed."""

from collections.abc import Iterator

from passblame.model.findings import Finding, Kind
from passblame.render.document import Amount, Code, Fact, Line, Link, Span, Strong, joined
from passblame.render.wording import back_in, bad_from, what_happened
from passblame.verdict import Culprit, Outcome, PassRun, Verdict

_MOST_SUSPECTS = 8
_SYMPTOMS = {
    "error": "An error",
    "crash": "A crash",
    "hang": "A hang",
    "wrong_output": "Wrong values",
}


def under_the_summary(verdict: Verdict, disputed: bool = False) -> list[Fact]:
    """The answer's facts and the deciding finding's, where they stand in one list."""
    found = of_a_finding(verdict.deciding, verdict.summary) if verdict.deciding else []
    return [*of_the_answer(verdict, disputed), *found]


def of_the_answer(verdict: Verdict, disputed: bool = False) -> list[Fact]:
    """`disputed` if a maintainer has marked the verdict as wrong."""
    return [*_of_the_passes(verdict, disputed), *_of_the_run(verdict)]


def of_a_finding(finding: Finding, told: str = "") -> list[Fact]:
    """`told` is what the reader has just read, and need not be said again."""
    where: list[Span] = [finding.where]
    if finding.op and finding.op not in finding.where:
        where += [", in ", Code(finding.op)]
    if finding.location:
        where += [", at ", Code(finding.location)]
    dispatch = finding.dispatch if (finding.dispatch or "") not in finding.where else None
    is_a_sum = finding.kind is Kind.RESOURCE_LIMIT
    is_a_limit = is_a_sum and isinstance(finding.expected, int)
    return _known(
        Fact("Finding", () if _says_no_more(finding, told) else (finding.message,)),
        Fact("Where", tuple(where)),
        Fact("Dispatch", (Code(dispatch),) if dispatch else ()),
        Fact("Expected", (*["at most "] * is_a_limit, *_amount(finding.expected, finding.unit))),
        Fact("Observed", _amount(finding.observed, finding.unit)),
        Fact("Made up of" if is_a_sum else "Because", (finding.derivation,)),
        Fact("Shows with", (finding.condition or "",)),
    )


def of_the_change(verdict: Verdict) -> list[Fact]:
    culprit, trigger = verdict.culprit, verdict.trigger
    made = trigger.introduced if trigger else None
    if any(finding.derivation == made for finding in verdict.findings):
        made = None
    scope = culprit.scope if culprit and culprit.scope != "builtin.module" else None
    the_pass = "The failing pass" if trigger else "The pass"
    ran_on = "It ran on" if culprit and culprit.change else f"{the_pass} ran on"
    return _known(
        Fact("The pass", ((culprit and culprit.change) or "",)),
        Fact(ran_on, (Code(scope),) if scope else ()),
        Fact("Trigger made", (made or "",)),
    )


def _says_no_more(finding: Finding, told: str) -> bool:
    """Whether the message only repeats `told`, or the facts that are listed with it."""
    message = finding.message.replace(",", "")
    parts = (finding.where, finding.expected, finding.observed)
    return finding.message in told or all(str(one).replace(",", "") in message for one in parts)


def _known(*facts: Fact) -> list[Fact]:
    return [fact for fact in facts if any(fact.value)]


def _amount(value: int | str | None, unit: str) -> Line:
    if isinstance(value, int):
        return (Amount(value, unit.removesuffix("s") if value == 1 else unit),)
    return (value or "",)


def _of_the_passes(verdict: Verdict, disputed: bool) -> Iterator[Fact]:
    culprit, trigger = verdict.culprit, verdict.trigger
    if trigger:
        role = "it made what the failing pass rejects" if culprit else "it is itself correct"
        yield Fact("Trigger", (Code(trigger.name),), (f"{_when(trigger)}; {role}",))
        yield from _file("File to open" if culprit else "Trigger's file", trigger)
    if culprit:
        fails = verdict.outcome is Outcome.PASS_FAILED
        yield Fact("Failing pass" if fails else "Culprit", (Code(culprit.name),), (_when(culprit),))
        yield _proof(culprit, disputed)
        yield from _file("Failing pass's file" if trigger else "File to open", culprit)
    if (failure := verdict.failure) and failure.op:
        places = [Code(one) for one in (failure.op, failure.location) if one]
        yield Fact("Your op", joined(places, " at "))
    if verdict.suspects:
        names: list[Span] = [Code(name) for name in verdict.suspects[:_MOST_SUSPECTS]]
        if more := len(verdict.suspects) - len(names):
            names.append(f"and {more} more")
        yield Fact("Passes in doubt", joined(names))


def _when(run: PassRun) -> str:
    place = "your pass pipeline" if run.phase == "pipeline" else f"the {run.phase} phase"
    return f"run {run.run} in {place}"


def _proof(culprit: Culprit, disputed: bool) -> Fact:
    if disputed:
        return Fact("Proof", (Strong("Marked wrong"),), ("by a maintainer",), "bad")
    if culprit.confirmed:
        return Fact("Proof", ("Confirmed",), ("the pass does the same when it runs alone",), "good")
    aside = "a replay of the pass did not show it, so treat this as a lead"
    return Fact("Proof", (Strong("Not confirmed"),), (aside,), "unknown")


def _file(label: str, run: PassRun) -> Iterator[Fact]:
    if run.source:
        yield Fact(label, (Link(run.source.path.rpartition("/")[2], run.source.url),))


def _of_the_run(verdict: Verdict) -> Iterator[Fact]:
    if verdict.iree:
        seen = {True: "It fails", False: "The run gave no error", None: "The module was not run"}
        result = what_happened(verdict.failure) if verdict.failure else seen[verdict.reproduced]
        yield Fact(f"On IREE {verdict.iree}", (result,))
    if (releases := verdict.releases) and (releases.fixed_in or releases.first_bad):
        since = (f"bad from {bad_from(releases)}",) if releases.first_bad else ()
        fix = f"Yes, in {releases.fixed_in}" if releases.fixed_in else "No fix was seen"
        if back := back_in(releases):
            fix = f"It was in {releases.fixed_in}, but the fault is back in {back}"
        yield Fact("Already fixed?", (fix,), since)
    if said := verdict.reported:
        what = _SYMPTOMS[said.kind]
        if said.stage and said.kind != "wrong_output":
            what += f" at {said.stage} time"
        instead = ", and it failed in another way" if verdict.failure else ""
        ours = {
            True: "seen here too",
            False: f"not seen here{instead}",
            None: "not looked for here",
        }
        yield Fact("Reported", (f"{what}: {ours[said.seen]}",), (said.text,) if said.text else ())
    if verdict.choice:
        yield Fact("Why this release", (verdict.choice.reason,))
