"""Sentences that the terminal, the page and the comment share."""

from passblame.verdict import Outcome, Releases, Verdict, Workaround


def no_workaround(verdict: Verdict) -> str:
    """For an empty list of workarounds, which is also what a verdict without a fault has."""
    if verdict.outcome is Outcome.INCONCLUSIVE:
        searched = any(not finding.latent for finding in verdict.findings)
    else:
        searched = verdict.outcome not in (Outcome.NO_DIVERGENCE, Outcome.INPUT_AT_FAULT)
    if searched:
        return "None was seen to work."
    return "None was tried, because no fault of IREE's was found."


def no_fix(releases: Releases) -> str:
    """For a search that names no fix. Where it tried no release, its note says why."""
    return "No release was seen to fix it." if releases.tried else "No other release was tried."


def for_tool(workaround: Workaround) -> str:
    """Flags are the compiler's unless this says otherwise."""
    return "" if workaround.tool == "iree-compile" else f" for {workaround.tool}"
