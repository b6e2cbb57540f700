"""Walks outward from a bad release, and reads the boundaries off what it saw. No I/O.

Good and bad are not monotonic over releases. A bisection could land on the boundary of another
bad stretch, so every release between the reported one and the nearest good one is tried.
"""

from collections.abc import Callable, Iterable, Sequence

from passblame.verdict import ReleaseResult, Releases


def walk(versions: Iterable[str], attempt: Callable[[str], ReleaseResult]) -> list[ReleaseResult]:
    """Tries each in turn, up to the first good one."""
    results = []
    for version in versions:
        results.append(attempt(version))
        if results[-1].result == "good":
            break
    return results


def farthest_bad(reported: str, results: Sequence[ReleaseResult]) -> str:
    return next((seen.release for seen in reversed(results) if seen.result == "bad"), reported)


def boundaries(
    reported: ReleaseResult, older: Sequence[ReleaseResult], newer: Sequence[ReleaseResult]
) -> Releases:
    """`older` and `newer` are walks, so each starts beside the reported release."""
    first_bad, last_good = farthest_bad(reported.release, older), _good_end(older)
    last_bad, fixed_in = farthest_bad(reported.release, newer), _good_end(newer)
    notes = []
    if unclear := _unclear_end(older):
        notes.append(f"The fault may be older than {first_bad}: {_why(unclear[::-1])}.")
    elif not last_good:
        notes.append(f"{first_bad} is the oldest release that was tried.")
    if (unclear := _unclear_end(newer)) and fixed_in:
        notes.append(f"The fix may be older than {fixed_in}: {_why(unclear)}.")
    elif unclear:
        notes.append(f"It is not known to be fixed after {last_bad}: {_why(unclear)}.")
    return Releases(
        first_bad=first_bad,
        last_good=last_good,
        fixed_in=fixed_in,
        tried=(*reversed(older), reported, *newer),
        note=" ".join(notes) or None,
    )


def _good_end(results: Sequence[ReleaseResult]) -> str | None:
    return results[-1].release if results and results[-1].result == "good" else None


def _unclear_end(results: Sequence[ReleaseResult]) -> list[ReleaseResult]:
    """Those beyond the farthest bad release that are neither good nor bad."""
    unclear: list[ReleaseResult] = []
    for seen in results:
        if seen.result == "bad":
            unclear.clear()
        elif seen.result != "good":
            unclear.append(seen)
    return unclear


def _why(unclear: Sequence[ReleaseResult]) -> str:
    wordings = {"different": "it fails in another way on", "unknown": "it could not be judged on"}
    return ", and ".join(
        f"{wording} {', '.join(names)}"
        for result, wording in wordings.items()
        if (names := [seen.release for seen in unclear if seen.result == result])
    )
