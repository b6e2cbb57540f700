"""The reader's main loop: one question and one answer a line."""

import base64
import dataclasses
import gc
import json
import os
import pickle
import resource
import sys
import time
from collections.abc import Callable
from typing import Any

from passblame.model import frontends, probes, questions, values
from passblame.semantics import bugs, constructs
from passblame.semantics.ir import Module, ParseError
from passblame.semantics.machine import StopError
from passblame.semantics.session import Session
from passblame.semantics.trace import answering, twins
from passblame.semantics.trace.probes import loads, lockstep, splicing
from passblame.semantics.trace.tiles import answering as tiles
from passblame.semantics.values import answering as valued
from passblame.semantics.values import expected, made_up, saving, two_runs
from passblame.semantics.values.frontends import answering as fronted

_GROWTH, _SHARE_OF_THE_TIME = 1.25, 0.03


def _print(session: Session, question: questions.Print) -> tuple[bool, ...]:
    top = Module.load(question.path).top
    question.to.write_text(top.raw.get_asm(large_elements_limit=256))
    ops = top.walk() if question.op else ()
    return tuple(op.location == question.location for op in ops if op.title == question.op)


_ANSWERS: dict[type, Callable[[Session, Any], object]] = {
    questions.Check: answering.check,
    questions.CheckBorders: answering.check_borders,
    questions.CheckKernel: tiles.check_one,
    questions.CheckKernels: tiles.check_all,
    questions.ListFunctions: answering.list_functions,
    questions.ListSteps: twins.list_steps,
    questions.Print: _print,
    values.CompareDispatches: valued.compare_dispatches,
    values.CompareExpected: expected.compare_expected,
    values.CompareRuns: two_runs.compare_runs,
    values.CompareValues: valued.compare,
    values.Execute: valued.execute,
    values.Explain: valued.explain,
    values.FindRace: valued.find_race,
    values.HasConstants: valued.has_constants,
    values.JudgeValues: valued.judge,
    values.MakeInputs: made_up.make_inputs,
    values.SaveArrays: saving.save_arrays,
    values.WriteHarness: valued.write_harness,
    frontends.HasOp: fronted.find_op,
    frontends.LoadFramework: fronted.load_framework,
    frontends.SplitOps: fronted.split_ops,
    probes.Compare: lockstep.compare,
    probes.ReadLoads: loads.read_loads,
    probes.Splice: splicing.splice,
    **constructs.ANSWERS,
}


def _plain(value: Any) -> Any:
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    return dict(value)


def _reply(session: Session, line: str) -> dict[str, object]:
    question = pickle.loads(base64.b64decode(line))
    try:
        return {"answer": _ANSWERS[type(question)](session, question)}
    except ParseError as error:
        return {"error": f"the IR does not parse or verify: {error}"}
    except StopError as error:
        return {"error": str(error)}
    except MemoryError:
        return {"error": "there is not enough memory to follow the IR"}
    except Exception as error:
        return {"error": bugs.noted(error)}


class _Collector:
    """A module and its ops refer to each other, and hold much more than Python can see.

    So garbage is collected between questions. Each collection walks all the traces that are kept,
    so one is made only if the memory has grown, or if it takes a small share of the time.
    """

    def __init__(self) -> None:
        self._peak, self._due = _peak_memory(), 0.0

    def collect_if_due(self) -> None:
        start = time.process_time()
        if start >= self._due or _peak_memory() > _GROWTH * self._peak:
            gc.collect()
            end = time.process_time()
            self._peak, self._due = _peak_memory(), end + (end - start) / _SHARE_OF_THE_TIME


def _peak_memory() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def main() -> None:
    # Contents are compared along chains of dispatches as long as the program.
    sys.setrecursionlimit(200_000)
    gc.freeze()
    gc.set_threshold(100_000, 10, 10)
    # Native code must not print into the answers.
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    session, collector = Session(), _Collector()
    for line in sys.stdin:
        reply = _reply(session, line) | {"bugs": bugs.pending}
        print(json.dumps(reply, default=_plain), file=answers, flush=True)
        bugs.pending.clear()
        collector.collect_if_due()


if __name__ == "__main__":
    main()
