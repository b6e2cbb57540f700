"""Holds the results of two real runs against each other."""

import numpy as np

from passblame.model.comparison import within_slack
from passblame.model.values import Apart, CompareRuns
from passblame.semantics.session import Session
from passblame.semantics.values.data import Array
from passblame.semantics.values.program import shaped
from passblame.semantics.values.rounding import unit
from passblame.semantics.values.trials import trial
from passblame.semantics.values.witness import element_of, spelled
from passblame.semantics.values.yardstick import Pair, Yardstick, paired


def compare_runs(session: Session, question: CompareRuns) -> Apart:
    yardstick = trial(session, question.reference).yardstick
    right = yardstick.right.results
    ours, theirs = (shaped(results, right) for results in (question.ours, question.theirs))
    sides = [{pair.number: pair for pair in yardstick.pairs(run)} for run in (ours, theirs)]
    direct = [pair for pair in paired(ours, theirs) if all(pair.number in side for side in sides)]
    unequal = {pair.number: ~within_slack(pair.wanted, pair.got, 0) for pair in direct}
    wrong = [yardstick.wrong([side[p.number] for p in direct], unequal) for side in sides]
    reasons = [
        f"result {number} is not of a shape or a type that can be compared"
        for number in range(max(len(ours), len(theirs)))
        if number not in unequal
    ]
    compared, differing, first = 0, 0, None
    for pair, here, there in zip(direct, *wrong, strict=True):
        own = sides[0][pair.number]
        marks = own.shaped.data.marks
        loose = yardstick.unsteady(own) | (np.False_ if marks is None else marks != 0)
        if open_ := int((unequal[pair.number] & loose).sum()):
            reasons.append(
                f"rounding could flip {open_:,} of the elements of result {pair.number}, "
                "or the program leaves them undefined"
            )
        differs = np.asarray((here | there) & ~(here & there & _alike(yardstick, pair, own)))
        compared += pair.wanted.size - open_
        differing += int(differs.sum())
        if first is None and differs.any():
            first = pair, int(np.argmax(differs))
    if first is None:
        return Apart(compared, reasons=tuple(reasons))
    pair, at = first
    return Apart(
        compared,
        differing,
        tuple(reasons),
        pair.number,
        element_of(f"result {pair.number}", at, pair.shaped.shape),
        spelled(pair.wanted.flat[at], pair.shaped),
        spelled(pair.got.flat[at], pair.shaped),
    )


def _alike(yardstick: Yardstick, both: Pair, own: Pair) -> Array:
    """Two runs may go wrong in the same way, and yet round differently."""
    if both.got.dtype.kind == "i":
        return both.got == both.wanted
    with np.errstate(all="ignore"):
        error = np.nan_to_num(np.abs(own.got - own.wanted), posinf=0) / 100
        ulps = np.nan_to_num(np.abs(own.got), posinf=0) * 8 * unit(own.shaped.element)
    return within_slack(both.wanted, both.got, yardstick.slack[both.number] + error + ulps)
