"""A request that is being reduced: a module that can be edited, with its flags and its call."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from passblame.model.data import Datum
from passblame.reduction import data
from passblame.reduction.ir import editing, shapes
from passblame.reduction.ir.tree import TextOp, Tree, Value

ValuesOf = Callable[["Case", Sequence[Value]], list[Datum | None]]


@dataclass(frozen=True, eq=False)
class Case:
    tree: Tree
    flags: tuple[str, ...]
    function: str | None
    inputs: tuple[Datum, ...] | None
    """None leaves it to the analysis to make them up."""
    expected: tuple[Datum, ...] = ()
    """The reporter's. While there are any, no edit may change the value of a result."""
    expects_reference: bool = False
    """The expected outputs are worked out anew after each edit, by executing the program."""
    symptom: str | None = None

    @property
    def entry(self) -> TextOp | None:
        """The function that is called. None if it has several blocks, which cannot be edited."""
        ops = editing.entry_points(self.tree)
        ops = [op for op in ops if self.function in (None, op.symbol)]
        return ops[0] if len(ops) == 1 and len(ops[0].blocks) == 1 else None

    @property
    def body(self) -> tuple[TextOp, ...]:
        """The ops of the entry point, without its terminator."""
        return self.entry.blocks[0].ops[:-1] if self.entry else ()

    @property
    def results(self) -> tuple[Value, ...]:
        return self.entry.blocks[0].ops[-1].operands if self.entry else ()

    def with_tree(self, tree: Tree, *, thoroughly: bool = False) -> "Case":
        """Takes an edited tree. Drops what the edit left unused, or `thoroughly` all that is."""
        case = replace(self, tree=editing.swept(tree, None if thoroughly else self.tree))
        if (entry := case.entry) is None:
            return case
        arguments = entry.blocks[0].arguments
        spared = set() if thoroughly or not self.entry else _unused_arguments(self.entry)
        dropped = _unused_arguments(entry) - spared
        if not dropped or (case.inputs is not None and len(case.inputs) != len(arguments)):
            return case
        kept = [n for n, argument in enumerate(arguments) if argument not in dropped]
        taken = [arguments[n] for n in kept]
        tree = editing.with_body(case.tree, entry, taken, case.body, case.results)
        inputs = None if case.inputs is None else tuple(case.inputs[n] for n in kept)
        return replace(case, tree=tree, inputs=inputs)

    def returning(self, values: Sequence[Value]) -> "Case":
        assert self.entry
        arguments = self.entry.blocks[0].arguments
        tree = editing.with_body(self.tree, self.entry, arguments, self.body, values)
        known = dict(zip(self.results, self.expected, strict=False))
        expected = tuple(known[value] for value in values) if known else ()
        return replace(self.with_tree(tree), expected=expected)

    def with_arguments_for(self, ops: Sequence[TextOp], values_of: ValuesOf) -> "Case | None":
        """Removes those ops of the body. Their results that are still read become arguments."""
        assert self.entry
        gone = {op.number for op in ops}
        rest = editing.swept(editing.without(self.tree, gone), self.tree)
        used = rest.top.uses
        needed = [value for op in ops for value in op.results if value.name in used]
        if not all(shapes.shape_of(value.type) for value in needed):
            return None
        inputs = self.inputs
        if inputs is not None:
            found = values_of(self, needed)
            if None in found:
                return None
            inputs = (*inputs, *filter(None, found))
        cut = replace(self, tree=rest)
        assert cut.entry
        arguments = (*self.entry.blocks[0].arguments, *needed)
        tree = editing.with_body(rest, cut.entry, arguments, cut.body, cut.results)
        return replace(self, inputs=inputs).with_tree(tree)

    @property
    def sizes(self) -> set[int]:
        given = (size for datum in self.inputs or () for size in datum.shape or ())
        return shapes.sizes_in(self.tree) | set(given)

    def resized(self, sizes: Mapping[int, int]) -> "Case | None":
        def fitted(datum: Datum) -> Datum:
            if datum.shape is None:
                return datum
            return data.reshaped(datum, tuple(sizes.get(size, size) for size in datum.shape))

        try:
            inputs = self.inputs and tuple(map(fitted, self.inputs))
        except ArithmeticError:
            return None
        return replace(self, tree=shapes.resized(self.tree, sizes), inputs=inputs)


def _unused_arguments(function: TextOp) -> set[Value]:
    return {value for value in function.blocks[0].arguments if value.name not in function.uses}
