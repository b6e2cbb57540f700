"""Evaluates the `vm` snapshot beside the log of its probed run.

Whatever the evaluator would have to make up (device queries, tensor data, whether a mapping
succeeds) is replaced by what the run got. So the two take the same path, and each value that is
compared follows from the IR alone.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from passblame.model.probes import Compare, Deviation, ProbeRole, Sightings
from passblame.semantics.ir import Block, Op, ValueId
from passblame.semantics.ir.numbers import signed, unsigned, wrap
from passblame.semantics.ir.types import Type
from passblame.semantics.machine import StopError, Value
from passblame.semantics.session import Session
from passblame.semantics.trace.probes.log import Visit, read_log
from passblame.semantics.trace.probes.sites import (
    ProbeSite,
    calls_import,
    is_call,
    is_reference,
    sites_of,
)
from passblame.semantics.trace.program import evaluate
from passblame.semantics.trace.values import Dropped, UnknownValue

_MAX_DIFFERENCES = 200
_UNSEEN = UnknownValue("a value that was not logged")


class Lockstep:
    """An observer of the evaluator."""

    def __init__(self, sites: Sequence[ProbeSite], events: Sequence[Visit]) -> None:
        self._before: dict[Op, list[tuple[int, ProbeSite]]] = defaultdict(list)
        for number, site in enumerate(sites):
            self._before[site.op].append((number, site))
        self._events = events
        self._given: list[dict[ValueId, int]] = [{}]
        """For each frame, what the run had where the IR does not say."""
        self._calls: list[Op] = []
        self._handed: tuple[Op, Sequence[Value]] | None = None
        """The last call, branch or return, with the values that it passed on."""
        self.visits = 0
        self.last: ProbeSite | None = None
        self.compared = 0
        self.differences: list[Deviation] = []
        self.parted = False
        self.ran_out = False
        self.numbers: set[int] = set()

    @property
    def unread(self) -> bool:
        return self.visits < len(self._events)

    def __call__(self, op: Op, arguments: list[Value]) -> None:
        sites = self._before.get(op, ())
        for number, site in sites:
            if site.owner is not op:
                self._visit(number, site, None)
        self._take_given(op, arguments)
        for number, site in sites:
            if site.owner is op:
                self._visit(number, site, arguments)
        self._hand_over(op, arguments)

    def _take_given(self, op: Op, arguments: list[Value]) -> None:
        given = self._given[-1]
        for index, operand in enumerate(op.operands):
            if operand not in given:
                continue
            type_, value = op.operand_types[index], arguments[index]
            if not is_reference(type_):
                # Ids of functions are objects to the evaluator, and stay so.
                if isinstance(value, int | UnknownValue):
                    arguments[index] = wrap(given[operand], type_.width)
            elif not given[operand]:
                arguments[index] = None
            elif value is None:
                arguments[index] = _UNSEEN

    def _hand_over(self, op: Op, arguments: Sequence[Value]) -> None:
        if calls_import(op):
            self.numbers.update(value for value in arguments if isinstance(value, int))
        elif is_call(op):
            self._given.append({})
            self._calls.append(op)
            self._handed = op, arguments
        elif op.name == "vm.return":
            self._handed = (self._calls.pop(), arguments) if self._calls else None
            self._given[-1:] = [] if self._handed else [{}]
        elif op.name == "vm.br":
            self._handed = op, arguments
        elif op.name == "vm.cond_br":
            (condition,), *targets = op.groups(arguments)
            self._handed = op, targets[0 if condition else 1]
        elif op.name == "vm.br_table":
            self._handed = None

    def _visit(self, number: int, site: ProbeSite, operands: list[Value] | None) -> None:
        event = self._events[self.visits] if self.unread else None
        if event and event.site != number:
            self.parted = True
            raise StopError(f"the run takes another path before {site.op.title}")
        if event is None or len(event.values) != len(site.indices):
            self.ran_out = True
            self.visits = len(self._events)
            raise StopError("the log ends")
        self.visits += 1
        self.last = site
        observed = dict(zip(site.indices, event.values, strict=True))
        if site.role is ProbeRole.GIVEN:
            owner = site.owner
            names = owner.arguments if isinstance(owner, Block) else owner.results
            self._given[-1].update({names[index]: word for index, word in observed.items()})
        elif operands is not None:
            self._compare(site, site.op, operands, observed)
        elif self._handed:
            self._compare(site, *self._handed, observed)

    def _compare(
        self, site: ProbeSite, op: Op, values: Sequence[Value], observed: dict[int, int]
    ) -> None:
        types = site.types
        for index, word in observed.items():
            expected = _as_word(values[index], types[index])
            if expected is None:
                continue
            self.compared += 1
            if expected != word and len(self.differences) < _MAX_DIFFERENCES:
                difference = self._difference(site, op, index, expected, observed)
                passed = tuple(value if isinstance(value, int) else None for value in values)
                self.differences.append(replace(difference, passed=passed))

    def _difference(
        self, site: ProbeSite, op: Op, index: int, expected: int, observed: dict[int, int]
    ) -> Deviation:
        types = site.types
        names = list(_argument_names(op)) if site.role is ProbeRole.IMPORT else []

        def number(position: int, word: int) -> int:
            return word if is_reference(types[position]) else signed(word, types[position].width)

        return Deviation(
            role=site.role,
            visit=self.visits,
            function=site.function.symbol or "",
            op=op.title,
            location=op.location,
            index=index,
            name=names[index] if index < len(names) else None,
            reference=_referent(types[index]),
            expected=number(index, expected),
            observed=number(index, observed[index]),
            callee=op.title if is_call(op) and not calls_import(op) else None,
            others=tuple(
                (name, number(position, observed[position]))
                for position, name in enumerate(names)
                if position != index and position in observed and types[position].text == "i64"
            ),
        )


def _described(site: ProbeSite) -> str:
    op = site.owner if isinstance(site.owner, Op) else site.op
    return f"{op.title} in @{site.function.symbol}" + (f" ({op.location})" if op.location else "")


def _referent(type_: Type) -> str | None:
    if not is_reference(type_):
        return None
    found = re.search(r"!hal\.(\w+)", type_.text)
    return found[1].replace("_", " ") if found else "reference"


def _as_word(value: Value, type_: Type) -> int | None:
    """What a probe should print for the value, if the evaluator can tell."""
    if isinstance(value, UnknownValue | Dropped):
        return None
    if is_reference(type_):
        return int(value is not None)
    return unsigned(value, type_.width) if isinstance(value, int) else None


def _argument_names(call: Op) -> Iterator[str]:
    """One for each operand. The last argument of a variadic import may be a list of tuples."""
    declared = call.module.symbols[call.title].text("arg_attrs") or ""
    names = re.findall(r'vm\.name = "(\w+)"', declared)
    sizes = call.integers("segment_sizes") or [-1] * len(names)
    if len(sizes) != len(names):
        return
    left = len(call.operands)
    for position, (name, size) in enumerate(zip(names, sizes, strict=True)):
        if size < 0:
            yield name
        elif size:
            width = left // size if position == len(names) - 1 else 1
            # Both kinds of binding end in these three.
            fields = ("", " slot", " buffer", " offset", " length")[-width:] if width > 2 else ()
            for item in range(size):
                yield from (f"{name}[{item}]{field}" for field in fields or ("",) * width)
        left -= 1 if size < 0 else size


def compare(session: Session, question: Compare) -> Sightings:
    snapshot, scenario = question.snapshot, question.scenario
    module = session.module(snapshot.path, scenario.packed_booleans)
    lockstep = Lockstep(sites_of(module, question.probes), read_log(question.log))
    exports = session.exports(snapshot, scenario)
    (trace,) = evaluate(module, session.invocations(scenario), exports=exports, observer=lockstep)
    lost = None if lockstep.ran_out else trace.stopped
    if not lockstep.visits:
        lost = lost or "the run logged nothing"
    # The run may have stopped early, and the numbers of the whole program are wanted.
    (whole,) = session.traces(snapshot, scenario) if question.numbers else (trace,)
    known = lockstep.numbers.union(
        *((r.offset, r.length, r.offset + r.length, r.limit) for r in whole.ranges)
    )
    return Sightings(
        compared=lockstep.compared,
        differences=tuple(lockstep.differences),
        lost=lost,
        parted=lockstep.parted,
        finished=not trace.stopped,
        foreign=tuple(number for number in question.numbers if number not in known),
        largest_buffer=max((r.limit for r in whole.ranges), default=0),
        last_seen=_described(lockstep.last) if lockstep.last else None,
    )
