"""Sentences that the terminal, the page and the comment share."""

import shlex

from passblame.verdict import Outcome, Releases, Verdict, Workaround

_SYMPTOMS = {
    "error": "an error",
    "crash": "a crash",
    "hang": "a hang",
    "wrong_output": "wrong values",
}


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


def bad_from(releases: Releases) -> str:
    return f"{releases.first_bad}{' or earlier' * releases.or_earlier}"


def reported(verdict: Verdict) -> str | None:
    """What the reporter saw, and whether we saw that."""
    if (said := verdict.reported) is None:
        return None
    what = _SYMPTOMS[said.kind]
    if said.stage and said.kind != "wrong_output":
        what += f" at {said.stage} time"
    instead = ", and it failed in another way" if verdict.failure else ""
    seen = {True: "seen here too", False: f"not seen here{instead}", None: "not looked for here"}
    return f"{what}: {seen[said.seen]}" + (f" ({said.text})" if said.text else "")


def control_build(verdict: Verdict) -> str | None:
    """How the control was built, where that is not as the module was."""
    control = verdict.control
    if control is None or not control.iree:
        return None
    added = [flag for flag in control.flags if flag not in verdict.flags]
    names = {flag.partition("=")[0] for flag in control.flags}
    gone = [flag for flag in verdict.flags if flag.partition("=")[0] not in names]
    parts = [
        f"on IREE {control.iree}" * (control.iree != verdict.iree),
        f"with {shlex.join(added)}" * bool(added),
        f"without {shlex.join(gone)}" * bool(gone),
    ]
    return f"Built {', '.join(filter(None, parts))}." if any(parts) else None
