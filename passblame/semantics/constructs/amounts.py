"""Measures the stack, the shared memory and the vectors of a function, from its types alone."""

import heapq
import math
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache

from passblame.model.constructs import Allocated, Measure, Resource, Usage
from passblame.model.elements import element_named, whole_bytes
from passblame.semantics.constructs.listing import Listing, Node
from passblame.semantics.ir import Op, ValueId
from passblame.semantics.ir.affine import parse_maps
from passblame.semantics.ir.types import Type
from passblame.semantics.session import Session

_REPEATED = re.compile(r"(?:(?:!llvm\.)?array|vector)<((?:\[?\d+\]? ?x ?)*)(.*)>")
_WORKGROUP = re.compile(r"[wW]orkgroup>|(^|, )3$")
_SHARED_POINTER = "!llvm.ptr<3>"
_POINTER_BITS = 64
_MOST_VECTORS = 8


def measure(session: Session, question: Measure) -> list[Usage]:
    listing = Listing.of(session, question.path)
    usages = []
    for function in listing.functions(question.scope, question.function):
        buffers = defaultdict(list)
        for resource, buffer in _allocations(listing, function):
            buffers[resource].append(buffer)
        for resource, found in buffers.items():
            found.sort(key=lambda buffer: -math.inf if buffer.size is None else -buffer.size)
            usages.append(Usage(resource, tuple(found)))
        if vectors := _largest_vectors(listing, function):
            usages.append(Usage(Resource.VECTOR, vectors))
    return usages


def _allocations(listing: Listing, function: Node) -> Iterator[tuple[Resource, Allocated]]:
    nodes = listing.inside(function)
    makers = {value: node.op for node in nodes for value in node.op.results}
    counted: set[str] = set()
    for node in nodes:
        op = node.op
        if op.name in ("memref.alloca", "memref.alloc", "memref.get_global"):
            resource = _resource_of(op)
            if resource and _is_new(op.text("name"), counted):
                yield resource, Allocated(node.seen, op.type.text, _memref_bytes(op))
        elif op.name == "llvm.alloca":
            yield Resource.STACK, _lowered_alloca(node, makers)
        elif op.name == "llvm.mlir.addressof" and op.type.text == _SHARED_POINTER:
            (symbol,) = op.references("global_name")
            held = next(
                (n.op.text("global_type") for n in listing.nodes if _defines(n, symbol)), ""
            )
            if held and _is_new(symbol, counted):
                yield Resource.SHARED, Allocated(node.seen, held, whole_bytes(_bits(held)))


def _largest_vectors(listing: Listing, function: Node) -> tuple[Allocated, ...]:
    vectors = (
        (node, type_.text) for node in listing.inside(function) for type_ in _vectors_of(node.op)
    )
    largest = heapq.nlargest(_MOST_VECTORS, vectors, key=lambda vector: _bits(vector[1]))
    return tuple(Allocated(node.seen, type_, whole_bytes(_bits(type_))) for node, type_ in largest)


def _is_new(symbol: str | None, counted: set[str]) -> bool:
    """A global counts once, however often it is named."""
    if symbol in counted:
        return False
    counted.update([symbol] if symbol else [])
    return True


def _defines(node: Node, symbol: str) -> bool:
    return node.op.name == "llvm.mlir.global" and node.op.symbol == symbol


def _resource_of(op: Op) -> Resource | None:
    if _WORKGROUP.search(op.type.encoding):
        return Resource.SHARED
    on_stack = op.name == "memref.alloca" or "<private>" in op.type.encoding
    return Resource.STACK if on_stack else None


def _memref_bytes(op: Op) -> int | None:
    if op.type.dynamic_count:
        return None
    size = whole_bytes(op.type.static_count * _bits(op.type.element))
    alignment = max([1, *op.integers("alignment")[:1]])
    return -(-size // alignment) * alignment


def _lowered_alloca(node: Node, makers: dict[ValueId, Op]) -> Allocated:
    element, maker = node.op.text("elem_type") or "i8", makers.get(node.op.operands[0])
    if maker is None or not maker.name.endswith(".constant"):
        return Allocated(node.seen, f"? x {element}", None)
    count = maker.integer("value")
    return Allocated(node.seen, f"{count} x {element}", whole_bytes(count * _bits(element)))


def _vectors_of(op: Op) -> Iterator[Type]:
    yield from (type_ for type_ in op.result_types if type_.kind == "vector")
    if op.name == "vector.contract":
        # It is unrolled over all its loops, so it counts as a vector with a dim for each.
        maps = parse_maps(op.text("indexing_maps") or "[]")
        extents = {
            loop: extent or 1
            for map_, type_ in zip(maps, op.operand_types, strict=False)
            for loop, extent in zip(map_.results, type_.dims, strict=False)
        }
        dims = "".join(f"{extent}x" for extent in extents.values())
        yield op.module.parse_type(f"vector<{dims}{op.type.element}>")


@lru_cache(maxsize=1024)
def _bits(type_: str) -> int:
    """Of a scalar, a vector or one of LLVM's arrays. A scalable dim counts as its smallest."""
    if repeated := _REPEATED.fullmatch(type_):
        return math.prod(map(int, re.findall(r"\d+", repeated[1]))) * _bits(repeated[2])
    element = element_named(type_)
    return element.width if element else _POINTER_BITS
