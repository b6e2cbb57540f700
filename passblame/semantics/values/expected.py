"""Holds an executed program against the reporter's expected outputs."""

from dataclasses import replace

import numpy as np

from passblame.model.comparison import Thresholds, tolerance, within_slack
from passblame.model.values import CompareExpected, Met
from passblame.semantics.machine import StopError
from passblame.semantics.session import Session
from passblame.semantics.values.computing import Way
from passblame.semantics.values.data import Array
from passblame.semantics.values.program import shaped
from passblame.semantics.values.rounding import Rounding
from passblame.semantics.values.trials import trial
from passblame.semantics.values.witness import finding_for
from passblame.semantics.values.yardstick import Pair, paired

# Adding term by term takes a step for each term.
_ORDERED_BUDGET = 500_000


def compare_expected(session: Session, question: CompareExpected) -> Met:
    own = trial(session, question.reference)
    right = own.yardstick.right.results
    expected = shaped(question.expected, right)
    against_right = own.yardstick.pairs(expected)
    if len(expected) != len(right) or len(against_right) != sum(map(bool, expected)):
        raise StopError("the expected outputs do not have the shapes and types of the results")
    try:
        way = Way(Rounding(ordered=True), budget=_ORDERED_BUDGET)
        results = own.compute(question.program, way).results
    except StopError:
        if question.program != question.reference.program:
            raise
        results = right
    pairs = paired(expected, results)
    if len(pairs) != len(against_right):
        raise StopError("its results have other shapes or types")
    among = {pair.number: _missed(pair, question.reference.setting.thresholds) for pair in pairs}
    missed = next((pair for pair in pairs if among[pair.number].any()), None)
    if missed is None:
        return Met()
    beyond = own.yardstick.wrong(against_right, among)
    strays = own.held(results, among).first is not None
    wrong = among[missed.number]
    for pair, elements in zip(pairs, beyond, strict=True):
        if elements.any():
            missed, wrong = pair, elements
            break
    finding = finding_for(missed, wrong, f"result {missed.number}", own.reference.call.function)
    return Met(
        replace(finding, derivation="the expected outputs say so"),
        by_rounding=not strays and not any(elements.any() for elements in beyond),
        wants_finite=not any((among[p.number] & np.isfinite(p.got)).any() for p in pairs),
    )


def _missed(pair: Pair, thresholds: Thresholds) -> Array:
    allowed = tolerance(pair.wanted, pair.shaped.element, thresholds)
    return ~within_slack(pair.wanted, pair.got, allowed) | pair.undefined
