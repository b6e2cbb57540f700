"""Edits of a tree that know no dialect, but for what a function is."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

from passblame.reduction.ir.parsing import split
from passblame.reduction.ir.tree import TextBlock, TextOp, Tree, Value, types_of

FUNCTIONS = ("func.func", "util.func")
_REFERENCE = re.compile(r'@(?:"((?:[^"\\]|\\.)*)"|([\w$.\-]+))')
_DICTIONARY = re.compile(r"( <?\{)(.*)(\}>?)", re.DOTALL)


def members(tree: Tree) -> list[TextOp]:
    """The ops of the module, inside whatever modules wrap it."""
    ops = [tree.top]
    while len(ops) == 1 and ops[0].name == "builtin.module":
        ops = [op for block in ops[0].blocks for op in block.ops]
    return ops


def is_public(op: TextOp) -> bool:
    return 'sym_visibility = "private"' not in op.head + op.tail


def entry_points(tree: Tree) -> list[TextOp]:
    return [op for op in members(tree) if op.name in FUNCTIONS and op.blocks and is_public(op)]


def without(tree: Tree, numbers: Collection[int]) -> Tree:
    return tree.rebuilt(lambda op: None if op.number in numbers else op)


def bypassed(tree: Tree, stand_ins: dict[int, tuple[Value, ...]]) -> Tree:
    """Without those ops. What read their results reads their stand-ins."""
    instead: dict[str, Value] = {}
    for op in tree.top.walk():
        if op.number in stand_ins:
            for result, value in zip(op.results, stand_ins[op.number], strict=True):
                instead[result.name] = instead.get(value.name, value)
    return tree.rebuilt(lambda op: None if op.number in stand_ins else op.reading(instead))


def swept(tree: Tree, before: Tree | None) -> Tree:
    """Without the ops and symbols that nothing uses. Those that were unused `before` stay."""
    spared = _unused(before) if before else set()
    while True:
        live = _without_unused_values(tree.top, spared)
        tree = replace(tree, top=live)
        if not (symbols := _unused_symbols(tree) - spared):
            return tree
        tree = without(tree, symbols)


def _unused(tree: Tree) -> set[int]:
    used = tree.top.uses
    values = (op for op in tree.top.walk() if op.results and not _is_read(op, used))
    return {op.number for op in values} | _unused_symbols(tree)


def _is_read(op: TextOp, used: Collection[str]) -> bool:
    return any(value.name in used for value in op.results)


def _without_unused_values(top: TextOp, spared: set[int]) -> TextOp:
    used: set[str] = set()

    def backwards(op: TextOp) -> TextOp:
        regions = []
        for region in op.regions:
            # Blocks need not come in the order in which they run.
            if len(region) > 1:
                used.update(op.uses)
            regions.append(tuple(map(living, region)))
        used.update(value.name for value in op.operands)
        return replace(op, regions=tuple(regions)) if regions else op

    def living(block: TextBlock) -> TextBlock:
        ops = [
            backwards(op)
            for op in reversed(block.ops)
            if not op.results or op.number in spared or _is_read(op, used)
        ]
        return replace(block, ops=tuple(reversed(ops)))

    return backwards(top)


def _unused_symbols(tree: Tree) -> set[int]:
    texts = (tree.aliases, *(text for op in tree.top.walk() for text in (op.head, op.tail)))
    named = {a or b for text in texts if "@" in text for a, b in _REFERENCE.findall(text)}
    return {
        op.number
        for op in members(tree)
        if op.symbol and op.symbol not in named and not (op.name in FUNCTIONS and is_public(op))
    }


def with_body(
    tree: Tree,
    function: TextOp,
    arguments: Sequence[Value],
    ops: Sequence[TextOp],
    gives: Sequence[Value],
) -> Tree:
    """Gives a function of one block these arguments, ops and results."""
    (block,) = function.blocks
    ending = block.ops[-1]
    changes = {"function_type": f"{types_of(tuple(arguments))} -> {types_of(tuple(gives))}"}
    borders = {"arg_attrs": (block.arguments, arguments), "res_attrs": (ending.operands, gives)}

    def entry(text: str) -> str:
        name, _, value = text.partition(" = ")
        if name in borders:
            old, new = borders[name]
            known = dict(zip(old, split(value[1:-1], ", "), strict=False))
            return f"{name} = [{', '.join(known.get(one, '{}') for one in new)}]"
        return f"{name} = {changes[name]}" if name in changes else text

    def attributes(text: str) -> str:
        found = _DICTIONARY.fullmatch(text)
        if found is None:
            return text
        entries = [entry(one) for one in split(found[2], ", ") if not one.startswith("tied_op")]
        return f"{found[1]}{', '.join(entries)}{found[3]}"

    body = TextBlock(block.label, tuple(arguments), (*ops, replace(ending, operands=tuple(gives))))
    head, tail = attributes(function.head), attributes(function.tail)
    changed = replace(function, head=head, tail=tail, regions=((body,),))
    return tree.rebuilt(lambda op: changed if op.number == function.number else op)
