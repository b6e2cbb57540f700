"""The sections for what was asked besides the verdict: other releases, targets and so on."""

import re
import shlex
from collections.abc import Iterator

from passblame.render.document import (
    Block,
    Bullets,
    Code,
    Fact,
    Facts,
    Link,
    Listing,
    Rank,
    Section,
    Strong,
    said,
)
from passblame.render.reduced import MODULE, bisect_words, how_reduced
from passblame.render.wording import OUTCOMES, bad_from
from passblame.verdict import Control, Outcome, ReleaseResult, Releases, Swept, Verdict


def sections(verdict: Verdict) -> Iterator[Section]:
    if releases := verdict.releases:
        yield Section("releases", "Releases", list(_history(releases)), Rank.ANSWER)
        tried = [_attempt(one.release, one) for one in releases.tried]
        yield Section("tried", "What each release did", [Facts(tried)] * bool(tried), Rank.DETAIL)
    if verdict.workarounds is not None:
        yield Section("workarounds", "Workaround", list(_workarounds(verdict)), Rank.ANSWER)
    if reduced := verdict.reduced:
        module = Listing(reduced.module, "mlir", "the module")
        command = Listing(shlex.join(bisect_words(reduced)), "sh", "the command")
        files = f" The analysis's files hold it as {MODULE}"
        files += ", with test.mlir, issue.md and check.sh." if reduced.checked else "."
        blocks: list[Block] = [said(how_reduced(reduced), files), module, command]
        yield Section("reduced", "A minimal module", blocks)
    if verdict.sweep_summary:
        seen = Bullets(re.split(r"(?<=\.) ", verdict.sweep_summary))
        yield Section("sweep", "What it takes to see the fault", [seen], Rank.ANSWER)
    if verdict.sweep:
        changes = [_attempt(one.change, one) for one in verdict.sweep]
        yield Section("swept", "What each change did", [Facts(changes)], Rank.DETAIL)
    if verdict.targets:
        yield Section("targets", "Other targets", [Facts(list(_targets(verdict)))], Rank.ANSWER)
    if control := verdict.control:
        title = "The control, which works for you"
        yield Section("control", title, list(_control(verdict, control)), Rank.ANSWER)


def _attempt(label: str, seen: ReleaseResult | Swept) -> Fact:
    return Fact(label, (seen.result,), (seen.detail,) if seen.detail else (), seen.result)


def _history(releases: Releases) -> Iterator[Block]:
    if releases.fixed_in:
        side = f", in the {releases.fixed_side}" if releases.fixed_side else ""
        fix: Strong | str = Strong(f"Fixed in {releases.fixed_in}{side}.")
    else:
        fix = "No release was seen to fix it." if releases.tried else "No other release was tried."
    since = None
    if releases.first_bad:
        good = f", and good on {releases.last_good}" if releases.last_good else ""
        since = f" Bad from {bad_from(releases)}{good}."
    yield said(fix, since, releases.note and f" {releases.note}")
    if releases.file_history:
        commits = Link("the commits to the pass's file between the two", releases.file_history)
        yield said("See ", commits)


def _workarounds(verdict: Verdict) -> Iterator[Block]:
    for found in verdict.workarounds or ():
        yield Listing(shlex.join(found.flags), "sh", "the flags")
        yield said(f"With that added to the flags of {found.tool}: {found.observed}")
    if verdict.workarounds:
        return
    if verdict.outcome is Outcome.INCONCLUSIVE:
        searched = verdict.deciding is not None
    else:
        searched = verdict.outcome not in (Outcome.NO_DIVERGENCE, Outcome.INPUT_AT_FAULT)
    yield said(
        "None was seen to work."
        if searched
        else "None was tried, because no fault of IREE's was found."
    )


def _targets(verdict: Verdict) -> Iterator[Fact]:
    for one in verdict.targets:
        reading = OUTCOMES[one.outcome]
        results = f" {one.results.detail}" if one.results else ""
        value = (Strong(f"{reading.label}."), f" {one.summary}{results}")
        yield Fact(one.target, value, mark=reading.tone)


def _control(verdict: Verdict, control: Control) -> Iterator[Block]:
    if built := list(_differences_of_the_build(verdict, control)):
        yield said("Built", *built, ".")
    results = f" {control.results.detail}" if control.results else None
    yield said(Strong(f"{OUTCOMES[control.outcome].label}."), f" {control.summary}", results)
    if control.difference:
        phase = f" in the {control.phase} phase" if control.phase else ""
        yield said(f"First difference{phase}: {control.difference}")


def _differences_of_the_build(verdict: Verdict, control: Control) -> Iterator[str | Code]:
    if not control.iree:
        return
    if control.iree != verdict.iree:
        yield f" on IREE {control.iree}"
    if added := [flag for flag in control.flags if flag not in verdict.flags]:
        yield from (" with ", Code(shlex.join(added)))
    names = {flag.partition("=")[0] for flag in control.flags}
    if gone := [flag for flag in verdict.flags if flag.partition("=")[0] not in names]:
        yield from (" without ", Code(shlex.join(gone)))
