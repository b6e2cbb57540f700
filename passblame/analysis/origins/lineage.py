"""Follows one op back through the passes that moved it or changed it."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from passblame.analysis.origins.past import Moment, Past, Unmade
from passblame.compiler.snapshots.printed import short
from passblame.model.constructs import FindForerunner, FindOp, Holder, OpKey, OpSeen
from passblame.sandbox.reader import Reader

_MOST_CHANGES = 12
_TYPES_WIDTH = 160


@dataclass(frozen=True)
class Lineage:
    first: OpSeen
    """The op's earliest form that was found."""
    maker: Moment | Unmade
    changes: tuple[tuple[Moment, OpSeen, OpSeen], ...]
    """The passes that changed its types or attributes, latest first, with its form on each side."""
    written: OpSeen | None
    """The op of the reporter's module that it stems from."""

    @property
    def retyping(self) -> tuple[str, ...]:
        for moment, old, new in self.changes:
            if old.key.types != new.key.types:
                change = f"from {types_of(old)} to {types_of(new)}"
                return (f"The last pass to change its types is {moment.step.pass_name}: {change}.",)
        return ()


def lineage_of(past: Past, op: OpSeen) -> Lineage:
    reader, until, changes = past.reader, past.given, []
    location = op.key.location
    maker: Moment | Unmade = Unmade.UNKNOWN
    for _ in range(_MOST_CHANGES):
        found = past.maker(partial(_holder_of, reader, op.key), until)
        old = None
        if isinstance(found, Moment):
            old = reader.ask(FindForerunner(found.previous.snapshot, found.snapshot, op))
        if old is None or isinstance(found, Unmade):
            maker = found
            break
        if replace(old.key, location=op.key.location) != op.key:
            changes.append((found, old, op))
        # Some backends strip the locations, which the op's earlier forms still have.
        op, until, location = old, found.previous, old.key.location or location
    written = past.written_at(location, op.holder.location, name=op.key.name)
    if written is None and maker is Unmade.IN_THE_INPUT:
        written = op
    return Lineage(op, maker, tuple(changes), written)


def _holder_of(reader: Reader, key: OpKey, path: Path) -> Holder | None:
    op = reader.ask(FindOp(path, key))
    return op.holder if op else None


def types_of(op: OpSeen) -> str:
    return short(op.key.types, _TYPES_WIDTH)
