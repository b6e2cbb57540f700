"""Changes one size, or one element type, wherever a module spells it."""

import re
from collections.abc import Mapping

from passblame.reduction.ir.tree import Tree

_SHAPE = re.compile(r"(?<=tensor<)\[[\d?,]*\]|(?:(?<=tensor<)|(?<=memref<)|(?<=only:))(?:[\d?]+x)+")
_SIZE_LIST = re.compile(
    r"\b(?:static_sizes|static_output_shape|limit_indices|slice_sizes|new_shape) = array<i64:[^>]*"
)
_INDEX = re.compile(r"\bvalue = \d+ : index")
_NUMBER = re.compile(r"(?<![\di-])\d+")
_TYPE = re.compile(r"(?:tensor|memref)<((?:[\d?]+x)*)([a-z][\w<]*>??)(?:,.*)?>", re.DOTALL)
_TORCH = re.compile(r"!torch\.vtensor<\[([\d?,]*)\],(.*)>")
_SCALAR = re.compile(r"index|[su]?i\d+|b?f\d+")


def shape_of(type_: str) -> tuple[tuple[int | None, ...] | None, str] | None:
    """The dims and the element type. A scalar has None for dims, and any other type gives None."""
    if _SCALAR.fullmatch(type_):
        return None, type_
    if type_.startswith("memref") or not (found := _TYPE.fullmatch(type_) or _TORCH.match(type_)):
        return None
    dims = tuple(None if dim == "?" else int(dim) for dim in re.findall(r"\d+|\?", found[1]))
    return dims, found[2]


def sizes_in(tree: Tree) -> set[int]:
    types = {value.type for op in tree.top.walk() for value in (*op.results, *op.operands)}
    shapes = (shape for type_ in types for shape in _SHAPE.findall(type_))
    return {int(number) for shape in shapes for number in _NUMBER.findall(shape)}


def elements_in(tree: Tree) -> list[str]:
    """Of tensors, in the order in which they first appear."""
    shapes = (shape_of(v.type) for op in tree.top.walk() for v in (*op.operands, *op.results))
    return list(dict.fromkeys(shape[1] for shape in shapes if shape and shape[0] is not None))


def resized(tree: Tree, sizes: Mapping[int, int]) -> Tree:
    def numbers(found: re.Match[str], least: int = 0) -> str:
        def one(number: re.Match[str]) -> str:
            size = int(number[0])
            return str(sizes.get(size, size) if size >= least else size)

        return _NUMBER.sub(one, found[0])

    def change(text: str) -> str:
        text = _SIZE_LIST.sub(numbers, _SHAPE.sub(numbers, text))
        # A small index is more likely to name an axis, or to be a step.
        return _INDEX.sub(lambda found: numbers(found, least=4), text)

    return tree.respelled(change)


def retyped(tree: Tree, old: str, new: str) -> Tree:
    # The type of a list such as `array<i32: 2, 1>` belongs to the op, and not to the data.
    name = re.compile(rf"(?<!array<)(?:(?<=[\d?]x)|(?<![\w.])){re.escape(old)}\b")
    return tree.respelled(lambda text: name.sub(new, text))
