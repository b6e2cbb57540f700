"""What the reader keeps between questions: the snapshots that later ones are compared with."""

from collections.abc import Callable, Hashable
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

from passblame.model.data import parse_values
from passblame.model.scenario import Scenario, Snapshot
from passblame.semantics.ir import Module
from passblame.semantics.trace.events import Trace
from passblame.semantics.trace.exports import Exports
from passblame.semantics.trace.program import EntryCall, evaluate

T = TypeVar("T")
# The source, the baseline, the kernels and the snapshot in hand.
_KEPT = 4


class Session:
    def __init__(self) -> None:
        self.module = lru_cache(_KEPT)(self._module)
        self.traces = lru_cache(_KEPT)(self._traces)
        self.invocations = lru_cache(1)(self._invocations)
        self._dialects = Module("")
        self._memo: dict[Hashable, Any] = {}

    def remember(self, key: Hashable, make: Callable[[], T]) -> T:
        """For small summaries that stay true for the whole session."""
        if key not in self._memo:
            self._memo[key] = make()
        value: T = self._memo[key]
        return value

    def exports(self, snapshot: Snapshot, scenario: Scenario) -> Exports:
        module = self.module(snapshot.kernels or snapshot.path, scenario.packed_booleans)
        return Exports(module, scenario.ordinals)

    def _module(self, path: Path, packed_booleans: bool) -> Module:
        return Module.load(path, packed_booleans=packed_booleans, beside=self._dialects)

    def _invocations(self, scenario: Scenario) -> list[EntryCall]:
        return [
            EntryCall(call.function, parse_values(call.inputs, Path.cwd()), call.answers)
            for call in scenario.calls
        ]

    def _traces(self, snapshot: Snapshot, scenario: Scenario) -> list[Trace]:
        return evaluate(
            self.module(snapshot.path, scenario.packed_booleans),
            self.invocations(scenario),
            exports=self.exports(snapshot, scenario),
            in_place=snapshot.in_place,
            most_trips=scenario.most_trips,
        )
