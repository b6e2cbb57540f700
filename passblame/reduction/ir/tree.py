"""Ops and blocks that never change, so that a rejected edit leaves nothing to undo."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import count

_SYMBOL = re.compile(r'\bsym_name = "((?:[^"\\]|\\.)*)"')
_numbers = count()


@dataclass(frozen=True)
class Value:
    name: str
    type: str


@dataclass(frozen=True, eq=False)
class TextBlock:
    label: str
    arguments: tuple[Value, ...]
    ops: tuple["TextOp", ...]


@dataclass(frozen=True, eq=False)
class TextOp:
    name: str
    results: tuple[Value, ...] = ()
    operands: tuple[Value, ...] = ()
    head: str = ""
    """Its successors and properties."""
    regions: tuple[tuple[TextBlock, ...], ...] = ()
    tail: str = ""
    """Its attributes."""
    location: str | None = None
    """As a finding would give it."""
    number: int = field(default_factory=lambda: next(_numbers))
    """It stays the same through edits."""

    @property
    def blocks(self) -> list[TextBlock]:
        return [block for region in self.regions for block in region]

    @property
    def symbol(self) -> str | None:
        found = _SYMBOL.search(self.head) or _SYMBOL.search(self.tail)
        return found[1] if found else None

    def walk(self) -> Iterator["TextOp"]:
        """This op, and all that are inside it."""
        yield self
        for block in self.blocks:
            for op in block.ops:
                yield from op.walk()

    @cached_property
    def uses(self) -> frozenset[str]:
        """The values that it reads, or that an op inside it does."""
        return frozenset(value.name for op in self.walk() for value in op.operands)

    def rebuilt(self, change: Callable[["TextOp"], "TextOp | None"]) -> "TextOp":
        """With each op inside it changed, innermost first. None removes one."""

        def anew(block: TextBlock) -> TextBlock:
            changed = (change(op.rebuilt(change)) for op in block.ops)
            return replace(block, ops=tuple(op for op in changed if op))

        if not self.regions:
            return self
        return replace(self, regions=tuple(tuple(map(anew, region)) for region in self.regions))

    def reading(self, instead: Mapping[str, Value]) -> "TextOp":
        if not any(value.name in instead for value in self.operands):
            return self
        return replace(self, operands=tuple(instead.get(v.name, v) for v in self.operands))


@dataclass(frozen=True, eq=False)
class Tree:
    top: TextOp
    aliases: str = ""
    resources: str = ""

    @cached_property
    def size(self) -> int:
        """Every op but the module itself, functions and terminators included."""
        return sum(1 for _ in self.top.walk()) - 1

    def rebuilt(self, change: Callable[[TextOp], TextOp | None]) -> "Tree":
        return replace(self, top=self.top.rebuilt(change))

    def respelled(self, change: Callable[[str], str]) -> "Tree":
        """With the text of every type and attribute changed."""

        def typed(values: tuple[Value, ...]) -> tuple[Value, ...]:
            return tuple(Value(value.name, change(value.type)) for value in values)

        def anew(op: TextOp) -> TextOp:
            return replace(
                op,
                results=typed(op.results),
                operands=typed(op.operands),
                head=change(op.head),
                tail=change(op.tail),
                regions=tuple(
                    tuple(replace(block, arguments=typed(block.arguments)) for block in region)
                    for region in op.regions
                ),
            )

        return replace(self.rebuilt(anew), aliases=change(self.aliases))

    @cached_property
    def text(self) -> str:
        return "\n".join([self.aliases, *_lines(self.top), self.resources])


def types_of(values: tuple[Value, ...]) -> str:
    return f"({', '.join(value.type for value in values)})"


def _lines(op: TextOp) -> Iterator[str]:
    results, operands = (", ".join(v.name for v in some) for some in (op.results, op.operands))
    line = f'{results}{" = " * bool(results)}"{op.name}"({operands}){op.head}'
    for index, region in enumerate(op.regions):
        yield "}, {" if index else f"{line} ({{"
        for block in region:
            arguments = ", ".join(f"{value.name}: {value.type}" for value in block.arguments)
            yield f"{block.label}({arguments}):" if arguments else f"{block.label}:"
            for inner in block.ops:
                yield from _lines(inner)
    start = "})" if op.regions else line
    yield f"{start}{op.tail} : {types_of(op.operands)} -> {types_of(op.results)}"
