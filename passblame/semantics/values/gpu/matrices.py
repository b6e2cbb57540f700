"""The instructions in which a subgroup multiplies matrices, each lane holding a fragment."""

import math
import re
from collections.abc import Sequence

import numpy as np

from passblame.model.elements import Element
from passblame.semantics.ir import Op
from passblame.semantics.ir.affine import AffineMap, parse_maps
from passblame.semantics.machine import Dialect, UnsupportedError, Value
from passblame.semantics.values import memory
from passblame.semantics.values.data import Data, combine, reinterpreted, unsigned
from passblame.semantics.values.dialects.llvm_memory import Aggregate
from passblame.semantics.values.gpu import layouts
from passblame.semantics.values.gpu.layouts import Fragment, Layout
from passblame.semantics.values.gpu.threads import grouped, ungrouped
from passblame.semantics.values.indexing import grid
from passblame.semantics.values.machine import Executor
from passblame.semantics.values.memory import Pointer
from passblame.semantics.values.reductions import contract
from passblame.semantics.values.structured import extents_of, in_space, out_of_space

dialect = Dialect[Executor]()

_PLAIN = AffineMap((), ())


def _assembled(machine: Executor, held: Data, fragment: Fragment, lanes: int) -> Data:
    """The last two axes of what each lane holds become those of the subgroup's whole matrix."""
    outer = held.shape[:-2]
    rows = grouped(machine, held.reshaped((*outer, math.prod(fragment.held))), lanes)
    flat = rows.transposed([*range(1, len(outer) + 1), 0, len(outer) + 1])
    holders = np.unique(fragment.places(lanes), return_index=True)[1].reshape(fragment.shape)
    flat = flat.reshaped((*outer, lanes * math.prod(fragment.held)))
    return flat.moved(lambda a: a[..., holders], len(outer) + 2)


def _taken_apart(machine: Executor, whole: Data, fragment: Fragment, lanes: int) -> Data:
    outer, places = whole.shape[:-2], fragment.places(lanes)
    flat = whole.reshaped((*outer, math.prod(fragment.shape)))
    held = flat.moved(lambda a: a[..., places], len(outer) + 3)
    depth = len(outer)
    return ungrouped(machine, held.transposed([depth, *range(depth), depth + 1, depth + 2]))


def product(
    machine: Executor,
    op: Op,
    element: Element,
    operands: Sequence[Data],
    maps: Sequence[AffineMap] = (_PLAIN,) * 3,
) -> Data:
    """The last two axes of each operand are a matrix, and `maps` index those before them."""
    names = (*maps[0].names, "m", "n", "k")
    inner = zip(maps, ("mk", "kn", "mn"), strict=True)
    whole = [AffineMap(names, (*map_.results, *axes)) for map_, axes in inner]
    extents = extents_of(op, whole, [one.shape for one in operands])
    left, right, start = (
        in_space(machine, op, *pair, extents) for pair in zip(operands, whole, strict=True)
    )
    axes = [n - len(names) for n, name in enumerate(names) if name not in whole[2].results]
    total = contract(machine, element, left, right, axes, start)
    return out_of_space(total, whole[2], operands[2].shape)


def _by_lanes(
    machine: Executor,
    op: Op,
    element: Element,
    layout: Layout,
    held: Sequence[Data],
    maps: Sequence[AffineMap] = (_PLAIN,) * 3,
) -> Data:
    """After the axes that `maps` index, each operand holds its lane's elements row by row."""
    matrices = []
    for one, fragment, map_ in zip(held, layout.fragments, maps, strict=True):
        outer = one.shape[: len(map_.results)]
        if math.prod(one.shape[len(outer) :]) != math.prod(fragment.held):
            raise UnsupportedError(f"passblame does not know these fragments of {op.name}")
        own = one.reshaped((*outer, *fragment.held))
        matrices.append(_assembled(machine, own, fragment, layout.lanes))
    total = product(machine, op, element, matrices, maps)
    return _taken_apart(machine, total, layout.total, layout.lanes).reshaped(held[2].shape)


@dialect.op("iree_codegen.inner_tiled", "iree_gpu.multi_mma")
def inner_tiled(machine: Executor, op: Op, args: list[Value]) -> Value:
    """Its tiles are whole matrices at first, and a lane's fragments once it is distributed."""
    layout = layouts.layout_named(op.text("kind") or "")
    maps, listed = parse_maps(op.text("indexing_maps") or ""), op.text("permutations") or ""
    orders = [list(map(int, one.split(","))) for one in re.findall(r"i64: ([\d, ]+)", listed)]
    orders = orders or [op.integers(f"{name}_permutation") for name in ("lhs", "rhs", "acc")]
    depths = [len(map_.results) for map_ in maps]
    full = [
        [*range(depth), *(depth + n for n in order or range(arg.rank - depth))]
        for arg, depth, order in zip(args, depths, orders, strict=True)
    ]
    own = [a.transposed(np.argsort(order).tolist()) for a, order in zip(args, full, strict=True)]
    if math.prod(own[2].shape[depths[2] :]) == math.prod(layout.total.shape):
        tiles = zip(own, depths, layout.fragments, strict=True)
        whole = [one.reshaped((*one.shape[:depth], *part.shape)) for one, depth, part in tiles]
        total = product(machine, op, op.type.scalar, whole, maps)
    else:
        total = _by_lanes(machine, op, op.type.scalar, layout, own, maps)
    return total.reshaped(own[2].shape).transposed(full[2])


def _mma_sync(machine: Executor, op: Op, element: Element, bits: int, held: list[Data]) -> Data:
    m, n, k = op.integers("mmaShape") or op.integers("shape")
    layout = layouts.mma_sync(m, n, k, bits)
    # The left factor's registers alternate between the lane's two rows.
    depth = layout.left.columns
    left = held[0].reshaped((depth.outer, 2, depth.element)).transposed([1, 0, 2])
    return _by_lanes(machine, op, element, layout, [left, *held[1:]])


@dialect.op("nvgpu.mma.sync")
def nvgpu_mma(machine: Executor, op: Op, args: list[Value]) -> Value:
    return _mma_sync(machine, op, op.type.scalar, op.operand_types[0].width, args)


_PTX_TYPES = {"tf32": "f32", "s8": "i8", "u8": "i8", "s4": "i4", "u4": "i4"}


def _in_a_row(op: Op, registers: Sequence[Data], given: Element, name: str) -> Data:
    """The elements of the type `name` that some registers hold."""
    rows = [register.reshaped(register.shape or (1,)) for register in registers]
    row = combine(rows, lambda *arrays: np.concatenate(arrays, -1), 1)
    element = op.module.parse_type(_PTX_TYPES.get(name, name)).scalar
    row = row if element == given else reinterpreted(row, given, element)
    return Data(unsigned(row.array, element), 1, row.marks) if name[0] == "u" else row


@dialect.op("nvvm.mma.sync")
def nvvm_mma(machine: Executor, op: Op, args: list[Value]) -> Value:
    types = [group[0] for group in op.groups(op.operand_types)]
    stated = (re.search(r"(\w+)>$", op.text(f"multiplicand{x}PtxType") or "") for x in "AB")
    names = [found[1] if found else "f16" for found in stated] + [types[2].element]
    rows = zip(op.groups(args), types, names, strict=True)
    held = [_in_a_row(op, group, type_.scalar, name) for group, type_, name in rows]
    bits = op.module.parse_type(_PTX_TYPES.get(names[0], names[0])).width
    count = len(op.groups(args)[2])
    total = _mma_sync(machine, op, types[2].scalar, bits, held).reshaped((count, *types[2].shape()))
    return Aggregate({n: total.at([n]) for n in range(count)})


def _is_set(op: Op, name: str) -> bool:
    return not re.fullmatch(r"|false|0 : i\d+|.*\bnone>", op.text(name) or "")


@dialect.op("amdgpu.mfma")
def amdgpu_mfma(machine: Executor, op: Op, args: list[Value]) -> Value:
    modifiers = ("cbsz", "abid", "blgp", "negateA", "negateB", "negateC")
    if op.integers("blocks") not in ([], [1]) or any(_is_set(op, name) for name in modifiers):
        raise UnsupportedError(f"passblame cannot execute {op.name} on several blocks")
    layout = layouts.mfma(*map(op.integer, "mnk"), op.operand_types[0].width)
    return _by_lanes(machine, op, op.type.scalar, layout, args)


_MFMA_SHAPES = {
    "f32": "16x16x4f32 32x32x2f32 16x16x16f16 32x32x8f16 16x16x16bf16.1k 32x32x8bf16.1k "
    "16x16x8bf16 32x32x4bf16 16x16x32.f16 32x32x16.f16 16x16x32.bf16 32x32x16.bf16",
    "i32": "16x16x16i8 32x32x8i8 16x16x32.i8 32x32x16.i8 16x16x64.i8 32x32x32.i8",
    "f64": "16x16x4f64",
}


@dialect.op(
    *(f"rocdl.mfma.{total}.{one}" for total, some in _MFMA_SHAPES.items() for one in some.split())
)
def rocdl_mfma(machine: Executor, op: Op, args: list[Value]) -> Value:
    found = re.search(r"(\d+)x(\d+)x(\d+)\.?([a-z]+\d+)", op.name)
    assert found
    if any(machine.numbers(args[3:])) or any(_is_set(op, n) for n in ("cbsz", "abid", "blgp")):
        raise UnsupportedError(f"passblame cannot execute {op.name} on several blocks")
    factors = [_in_a_row(op, [args[n]], op.operand_types[n].scalar, found[4]) for n in range(2)]
    m, n, k = map(int, found.groups()[:3])
    layout = layouts.mfma(m, n, k, op.module.parse_type(found[4]).width)
    return _by_lanes(machine, op, op.type.scalar, layout, [*factors, args[2]])


@dialect.op("amdgpu.wmma")
def amdgpu_wmma(machine: Executor, op: Op, args: list[Value]) -> Value:
    if _is_set(op, "unsignedA") or _is_set(op, "unsignedB"):
        raise UnsupportedError(f"passblame cannot execute {op.name} on unsigned factors")
    return _wmma(machine, op, *args)


@dialect.op(
    *(f"rocdl.wmma.{total}.16x16x16.f16" for total in ("f32", "f16")),
    *("rocdl.wmma.f32.16x16x16.bf16", "rocdl.wmma.i32.16x16x16.iu8"),
)
def rocdl_wmma(machine: Executor, op: Op, args: list[Value]) -> Value:
    """Its flags were operands once, and are attributes now. For bytes, two say signed."""
    pairs = list(zip(args, op.operand_types, strict=True))
    *factors, (start, _) = (pair for pair in pairs if pair[1].dims)
    flags = [machine.number(arg) != 0 for arg, type_ in pairs if not type_.dims]
    names = [op.name.rpartition(".")[2]] * 2
    if names[0] == "iu8":
        signs, flags = flags[:2] or [_is_set(op, f"sign{x}") for x in "AB"], flags[2:]
        names = ["s8" if signed else "u8" for signed in signs]
    if any(flags):
        raise UnsupportedError(f"passblame cannot execute {op.name} with modifiers")
    rows = zip(factors, names, strict=True)
    left, right = (_in_a_row(op, [arg], type_.scalar, name) for (arg, type_), name in rows)
    return _wmma(machine, op, left, right, start)


def _wmma(machine: Executor, op: Op, left: Data, right: Data, start: Data) -> Data:
    if any(_is_set(op, name) for name in ("opsel", "subwordOffset", "clamp")):
        raise UnsupportedError(f"passblame cannot execute {op.name} with modifiers")
    k = next(iter(op.integers("k")), 16)
    layout = layouts.wmma(k, left.shape != (k,))
    # Before RDNA4, a result of 16 bits takes the low half of each register.
    used = [slice(None, None, start.shape[0] // 8 or 1)]
    total = _by_lanes(machine, op, op.type.scalar, layout, [left, right, start.at(used)])
    return start.updated(used, total)


def _ldmatrix(
    machine: Executor, op: Op, row: Pointer, element: Element, tiles: int, transposes: bool
) -> Data:
    """Each of the first `8 * tiles` lanes points to a row of 16 bytes. Four lanes share one."""
    count = 128 // element.width
    points = np.asarray(machine.lanes.thread) % 32 < 8 * tiles
    with machine.masked(points):
        at = row.plus(grid([count])[0], element.width)
        rows = grouped(machine, memory.load(machine, op, at, element, element.width), 32)
    matrices = rows.at([slice(8 * tiles)]).reshaped((tiles, 8, count))
    if transposes and count != 8:
        raise UnsupportedError(f"{op.name} transposes elements of {element.width} bits")
    matrices = matrices.transposed([0, 2, 1]) if transposes else matrices
    held = matrices.reshaped((tiles, 32, count // 4)).transposed([1, 0, 2])
    return ungrouped(machine, held).tidied()


@dialect.op("nvgpu.ldmatrix")
def nvgpu_ldmatrix(machine: Executor, op: Op, args: list[Value]) -> Value:
    row, tiles = args[0].pointer(args[1:]), op.integer("numTiles")
    return _ldmatrix(machine, op, row, op.type.scalar, tiles, op.text("transpose") == "true")


@dialect.op("nvvm.ldmatrix")
def nvvm_ldmatrix(machine: Executor, op: Op, args: list[Value]) -> Value:
    half, word = (op.module.parse_type(name).scalar for name in ("i16", "i32"))
    tiles, transposes = op.integer("num"), "col" in (op.text("layout") or "")
    words = reinterpreted(_ldmatrix(machine, op, args[0], half, tiles, transposes), half, word)
    registers = {n: words.at([n, 0]) for n in range(tiles)}
    return registers[0] if tiles == 1 else Aggregate(registers)
