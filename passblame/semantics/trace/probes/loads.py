"""Turns what the loads of a real run returned into answers for every snapshot."""

from dataclasses import replace

from passblame.model.probes import Probes, ReadLoads
from passblame.model.scenario import Answer
from passblame.semantics.ir import Op
from passblame.semantics.machine import Value
from passblame.semantics.session import Session
from passblame.semantics.trace.probes.log import read_log
from passblame.semantics.trace.probes.sites import LOAD, sites_of
from passblame.semantics.trace.program import evaluate


def read_loads(session: Session, question: ReadLoads) -> tuple[Answer, ...]:
    """Nothing, unless the evaluator makes the same loads as the run did."""
    snapshot, scenario = question.snapshot, question.scenario
    module = session.module(snapshot.path, scenario.packed_booleans)
    sites = sites_of(module, Probes.LOADS)
    events = [e for e in read_log(question.log) if e.values and e.site < len(sites)]
    made: list[Op] = []

    def observe(op: Op, arguments: list[Value]) -> None:
        if op.title == LOAD:
            made.append(op)

    (invocation,) = session.invocations(scenario)
    invocation = replace(invocation, loads=[event.values[0] for event in events])
    exports = session.exports(snapshot, scenario)
    (trace,) = evaluate(module, [invocation], exports=exports, observer=observe)
    # A loop that cannot be followed to its end is better checked on assumed data.
    if trace.out_of_steps:
        return ()
    # The run may have ended early, by failing.
    if any(op is not sites[e.site].owner for op, e in zip(made, events, strict=False)):
        return ()
    return tuple(trace.answers[: len(trace.answers) - len(trace.assumed)])
