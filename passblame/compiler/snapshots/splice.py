"""Rebuilds the whole module after each pass from dumps of only the op that the pass ran on.

Printing the whole module after each pass on each function would cost the square of its size.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

from passblame.compiler.snapshots.banners import Entry
from passblame.compiler.snapshots.irtext import (
    EXECUTABLE,
    VARIANT,
    Address,
    ModuleText,
    OpText,
    is_whole_module,
)
from passblame.compiler.snapshots.roles import ends_variant

Chain = tuple[tuple[str, str | None], ...]
"""The name and symbol of each op from the top module down."""


@dataclass(frozen=True)
class Edit:
    """A dump, and the op of the module that the pass ran on."""

    entry: Entry
    address: Address
    chain: Chain
    whole: bool
    """The dump shows the whole module, and not only that op."""


def apply(start: str, edits: Sequence[Edit]) -> str:
    """The module's text after the edits."""
    last_whole = max((n for n, edit in enumerate(edits) if edit.whole), default=-1)
    text = edits[last_whole].entry.read() if last_whole >= 0 else start
    nested = edits[last_whole + 1 :]
    if not nested:
        return text
    module = ModuleText(text)
    latest = {edit.address: n for n, edit in enumerate(nested)}
    for n, edit in enumerate(nested):
        enclosing = (edit.address[:depth] for depth in range(1, len(edit.address) + 1))
        if all(latest.get(address, -1) <= n for address in enclosing):
            module.replace(edit.address, edit.entry.read())
    return module.text


class Splicer:
    """Follows a log's dumps in order, and finds the op that each one shows."""

    def __init__(self, start: str) -> None:
        self._state = _Spliced(start)
        self._previous: Address = ()
        self._finished_variants = 0

    def take(self, entry: Entry) -> Edit | None:
        """None for an op that an enclosing pass has made and that no dump has shown yet."""
        text = entry.read()
        edit = self._take_whole(entry, text) if is_whole_module(text) else self._splice(entry, text)
        if edit:
            self._previous = edit.address
            if len(edit.address) <= 1:
                self._finished_variants = 0
            elif ends_variant(entry.banner.pass_name) and not entry.banner.before:
                self._finished_variants += 1
        return edit

    def _take_whole(self, entry: Entry, text: str) -> Edit:
        self._state = state = _Spliced(text)
        found = (
            self._in_current_variant(state.addresses(entry.banner.op)) if entry.banner.op else []
        )
        address = found[0] if found else ()
        return Edit(entry, address, state.chain(address), whole=True)

    def _splice(self, entry: Entry, text: str) -> Edit | None:
        op, state = OpText(text), self._state
        candidates = [address for address in state.addresses((op.name, op.symbol)) if address]
        if not candidates:
            return None
        address = self._most_alike(op, self._in_current_variant(candidates))
        state.replace(address, text)
        return Edit(entry, address, state.chain(address), whole=False)

    def _in_current_variant(self, candidates: list[Address]) -> list[Address]:
        """An executable's variants start with equal kernels, and are compiled one at a time."""
        kept = []
        for _, group in groupby(candidates, lambda address: address[:1]):
            twins = list(group)
            names = [name for name, _ in self._state.chain(twins[0])]
            if len(twins) > 1 and names[1:3] == [EXECUTABLE, VARIANT]:
                holder = self._state.module.chain(twins[0][:1])[-1]
                variants = [n for n, op in enumerate(holder.children) if op.name == VARIANT]
                pending = variants[self._finished_variants :]
                twins = [address for address in twins if address[1] in pending][:1] or twins
            kept += twins
        return kept

    def _most_alike(self, op: OpText, candidates: list[Address]) -> Address:
        """Tells apart ops without a name of their own, such as initializers and inner modules."""
        if len(candidates) == 1:
            return candidates[0]
        module = self._state.module
        ops = {address: module.chain(address)[-1] for address in candidates}
        ops = {a: old for a, old in ops.items() if module.location_of(old) == op.location} or ops
        for features in (lambda op: op.mentioned_symbols, _line_shapes):
            if len(ops) > 1:
                new = features(op)
                scores = {address: _overlap(new, features(old)) for address, old in ops.items()}
                best = max(scores.values())
                ops = {address: old for address, old in ops.items() if scores[address] == best}
        # The pass manager goes through the module in order.
        return next((address for address in ops if address >= self._previous), next(iter(ops)))


class _Spliced:
    """The module so far. It is only taken apart once a nested dump needs that."""

    def __init__(self, text: str) -> None:
        self.module = ModuleText(text)

    def addresses(self, key: tuple[str, str | None]) -> list[Address]:
        return sorted(self._index[key])

    def chain(self, address: Address) -> Chain:
        return tuple((op.name, op.symbol) for op in self.module.chain(address))

    def replace(self, address: Address, text: str) -> None:
        for inner, op in self.module.chain(address)[-1].walk(address):
            self._index[op.name, op.symbol].discard(inner)
        for inner, op in self.module.replace(address, text).walk(address):
            self._index[op.name, op.symbol].add(inner)

    @cached_property
    def _index(self) -> defaultdict[tuple[str, str | None], set[Address]]:
        index = defaultdict(set)
        for address, op in self.module.top.walk():
            index[op.name, op.symbol].add(address)
        return index


def _line_shapes(op: OpText) -> frozenset[str]:
    lines = re.sub(r"%\w+| loc\(.*", "", op.text).splitlines()
    return frozenset(line.strip() for line in lines)


def _overlap(first: frozenset[str], second: frozenset[str]) -> float:
    return len(first & second) / (len(first | second) or 1)
