"""Types, from their printed form: the bindings see IREE's own as opaque."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

from passblame.model.elements import Element, element_named, whole_bytes

Shape = tuple[int, ...]

_SHAPED = re.compile(r"(tensor|memref|vector)<((?:(?:\d+|\?|\[\d+\])x)*)(.*)>", re.S)
_DISPATCH_TENSOR = re.compile(r"!\w+\.dispatch\.tensor<(\w+):(.*)>", re.S)
_TORCH_TENSOR = re.compile(r"!torch\.v?tensor<\[([\d?,]*)\],(.*)>")
_MATRIX = re.compile(r"!(?:gpu\.mma_matrix|spirv\.coopmatrix)<(\w+),.*>")
_SPIRV_ARRAY = re.compile(r"!spirv\.array<(\d+) x (\w+)(?:, stride=\d+)?>")
_MARK = re.compile(r'"0x(?=[0-9A-F]{64})|"|->|[<>\[\](){},]')
_REST_OF_STRING = re.compile(r'(?:[^"\\]++|\\.)*+"')
_TILES = re.compile(r"innerDimsPos = \[([\d, ]*)\], innerTileSizes = \[([\d, ]*)\]")
_PADDING = re.compile(r"pad\w*<\[([\d, ]*)\]>")


@dataclass(frozen=True)
class Type:
    text: str
    kind: str
    """`scalar`, `tensor`, `memref`, `vector`, `dispatch` (a dispatch tensor) or `other`."""
    element: str = ""
    width: int = 0
    """The bits of a scalar, or of one element."""
    bits: int = 0
    """The bits that one element takes in a buffer."""
    dims: tuple[int | None, ...] = ()
    encoding: str = ""
    """A tensor's encoding, or a memref's layout and memory space."""
    access: str = ""

    @cached_property
    def scalar(self) -> Element:
        element = element_named(self.element)
        if element is None:
            raise ArithmeticError(f"{self.text[:60]} holds no numbers")
        return element

    @property
    def is_float(self) -> bool:
        return self.element.startswith(("f", "bf", "tf"))

    @property
    def dynamic_count(self) -> int:
        return self.dims.count(None)

    @property
    def static_count(self) -> int:
        return math.prod(dim for dim in self.dims if dim is not None)

    def shape(self, dynamic: Iterable[int] = ()) -> tuple[int, ...]:
        """The dims, with each dynamic one taken from `dynamic` in turn."""
        values = iter(dynamic)
        return tuple([next(values) if dim is None else dim for dim in self.dims])

    def padded(self, shape: Sequence[int]) -> tuple[int, ...]:
        """The shape as stored. Until an encoding has a layout, this is a lower bound."""
        stored = list(shape)
        if tiles := _TILES.search(self.encoding):
            for dim, tile in zip(_numbers(tiles[1]), _numbers(tiles[2]), strict=True):
                stored[dim] = -(-stored[dim] // tile) * tile
        elif padding := _PADDING.search(self.encoding):
            stored = [dim + pad for dim, pad in zip(stored, _numbers(padding[1]), strict=True)]
        return tuple(stored)

    def storage(self, shape: Sequence[int]) -> int:
        return whole_bytes(math.prod(self.padded(shape)) * self.bits)


def _numbers(text: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", text)]


def split_list(text: str) -> list[str]:
    """Splits at the commas that no bracket or string encloses."""
    parts, depth, start, position = [], 0, 0, 0
    while token := _MARK.search(text, position):
        mark, position = token[0], token.end()
        if mark == '"0x':  # It can be a model's weights, which a pattern would take seconds over.
            position = text.find('"', position) + 1 or len(text)
        elif mark == '"':
            position = rest.end() if (rest := _REST_OF_STRING.match(text, position)) else position
        elif mark in "<[({":
            depth += 1
        elif mark in ">])}":
            depth -= 1
        elif mark == "," and depth == 0:
            parts.append(text[start : token.start()].strip())
            start = token.end()
    last = text[start:].strip()
    return [*parts, last] if last else parts


def _sizes(name: str, packed_booleans: bool) -> tuple[int, int]:
    element = element_named(name)
    return (element.width, element.stored_bits(packed_booleans)) if element else (0, 0)


@lru_cache(maxsize=4096)
def parse_type(text: str, packed_booleans: bool = False) -> Type:
    if dispatch := _DISPATCH_TENSOR.fullmatch(text):
        inner = parse_type(dispatch[2], packed_booleans)
        return replace(inner, text=text, kind="dispatch", access=dispatch[1])
    if torch := _TORCH_TENSOR.fullmatch(text):
        sizes = "".join(f"{dim}x" for dim in torch[1].split(",") if dim)
        return replace(parse_type(f"tensor<{sizes}{torch[2]}>", packed_booleans), text=text)
    if matrix := _MATRIX.fullmatch(text):
        return replace(parse_type(f"vector<{matrix[1]}>"), text=text)
    if array := _SPIRV_ARRAY.fullmatch(text):
        return replace(parse_type(f"vector<{array[1]}x{array[2]}>"), text=text)
    if (shaped := _SHAPED.fullmatch(text)) and not shaped[3].startswith("*"):
        dims = tuple(int(dim) if dim.isdigit() else None for dim in shaped[2].split("x")[:-1])
        element, *rest = split_list(shaped[3])
        encoding = ", ".join(rest)
        width, bits = _sizes(element, packed_booleans or "packed_storage" in encoding)
        if element.startswith("vector<"):
            bits = parse_type(element).static_count * parse_type(element).bits
        return Type(text, shaped[1], element, width, bits, dims, encoding)
    if element_named(text):
        return Type(text, "scalar", text, *_sizes(text, False))
    return Type(text, "other")


def function_types(text: str, packed_booleans: bool = False) -> tuple[list[Type], list[Type]]:
    """The arguments and results of a printed function type."""
    arguments, results = split_list(_mark_arrow(text))
    results = results[1:-1] if results.startswith("(") else results
    return (
        [parse_type(part, packed_booleans) for part in split_list(arguments[1:-1])],
        [parse_type(part, packed_booleans) for part in split_list(results)],
    )


def _mark_arrow(text: str) -> str:
    depth = 0
    for index, character in enumerate(text):
        depth += (character == "(") - (character == ")")
        if depth == 0:
            return f"{text[: index + 1]},{text[index + 1 :].removeprefix(' ->')}"
    raise ValueError(f"not a function type: {text}")
