"""Writes a host function that makes recorded dispatches on the real runtime.

It takes all their inputs as one tensor of bytes, and returns all their outputs as another.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from passblame.model.values import Harness
from passblame.semantics.machine import UnsupportedError
from passblame.semantics.values.memory import Buffer, Region
from passblame.semantics.values.program import Shaped
from passblame.semantics.values.recording import PATTERN, Recorded

_FUNCTION = "passblame_dispatches"
_RESOURCE = "!stream.resource<external>"
_ALIGNMENT = 64


def _padded(size: int) -> int:
    return max(-(-size // _ALIGNMENT), 1) * _ALIGNMENT


def write_harness(dispatches: Sequence[Recorded], folder: Path) -> Harness:
    numbers: dict[str, None] = {}
    buffers: dict[Buffer, str] = {}
    sizes = {
        "in": _padded(sum(w.region.size for one in dispatches for w in one.inputs)),
        "out": _padded(sum(w.region.size for one in dispatches for w in one.outputs)),
    }

    def number(value: int, type_: str = "index") -> str:
        name = f"%c{value}_{type_}".replace("-", "m")
        numbers[f"{name} = arith.constant {value} : {type_}"] = None
        return name

    def typed(name: str) -> str:
        return f"{_RESOURCE}{{{number(sizes[name])}}}"

    def named(region: Region) -> str:
        name = buffers.setdefault(region.buffer, f"b{len(buffers)}")
        sizes[name] = _padded(region.buffer.size)
        return name

    def copy(source: str, start: int, target: str, offset: int, size: int) -> str:
        ranges = f"%{source}[{number(start)}], %{target}[{number(offset)}], {number(size)}"
        return f"stream.cmd.copy {ranges} : {typed(source)} -> {typed(target)}" if size else ""

    def launch(one: Recorded) -> str:
        call = one.call
        types = [type_.text for type_ in call.op.groups(call.op.operand_types)[1]]
        if any(not text.startswith("i") for text in types):
            raise UnsupportedError(f"{call.place[1]} takes a constant that is no integer")
        names = ", ".join(
            number(int(c.array), t) for c, t in zip(call.constants, types, strict=True)
        )
        workload = f"[{', '.join(map(number, call.workload))}]" if call.workload else ""
        constants = f"({names} : {', '.join(types)})" if types else ""
        bindings = ", ".join(
            f"rw %{named(r)}[{number(r.offset)} for {number(r.size)}] : {typed(named(r))}"
            for r in call.bindings
        )
        entry = "::".join(f'@"{name}"' for name in call.op.references("entry_points"))
        return f"stream.cmd.dispatch {entry}{workload}{constants} {{ {bindings} }}"

    path, commands, written = folder / "harness.bin", [], 0
    with path.open("wb") as file:
        for one in dispatches:
            for window in one.inputs:
                region = window.region
                commands.append(copy("in", file.tell(), named(region), region.offset, region.size))
                file.write(np.ascontiguousarray(window.contents).data)
            commands.append(launch(one))
            for region in (window.region for window in one.outputs):
                commands.append(copy(named(region), region.offset, "out", written, region.size))
                written += region.size
        file.truncate(sizes["in"])
    fills = [
        f"stream.cmd.fill {number(PATTERN, 'i8')}, %{name}[{number(0)} for {number(sizes[name])}] "
        f": i8 -> {typed(name)}"
        for name in buffers.values()
    ]
    given, returned = (f"tensor<{sizes[name]}xi8> in {typed(name)}" for name in ("in", "out"))
    captures = ", ".join(f"%{name}_ as %{name}: {typed(name)}" for name in sizes)
    lines = [
        f"%in_ = stream.tensor.import %view : !hal.buffer_view -> {given}",
        *(
            f"%{name}_ = stream.resource.alloc uninitialized : {typed(name)}"
            for name in sizes
            if name != "in"
        ),
        f"%done = stream.cmd.execute with({captures}) {{",
        *fills,
        *commands,
        "} => !stream.timepoint",
        f"%ready = stream.timepoint.await %done => %out_ : {typed('out')}",
        f"%result = stream.tensor.export %ready : {returned} -> !hal.buffer_view",
        "util.return %result : !hal.buffer_view",
    ]
    head = f"util.func public @{_FUNCTION}(%view: !hal.buffer_view) -> !hal.buffer_view {{"
    text = "\n".join([head, *numbers, *lines, "}\n"])
    executables = tuple(dict.fromkeys(one.call.place[0] for one in dispatches))
    return Harness(
        _FUNCTION, text, f"{sizes['in']}xi8=@{path.relative_to(Path.cwd())}", executables
    )


def read_harness(dispatches: Sequence[Recorded], output: Path) -> Iterator[list[Shaped]]:
    """The outputs of each dispatch in turn."""
    whole, offset = Region.over(np.memmap(output, np.uint8, "r"), "the output"), 0
    for one in dispatches:
        results = []
        for window in one.outputs:
            tensor = whole.part(offset, window.region.size).tensor(window.type, window.shape)
            results.append(Shaped(tensor, window.type, f"binding {window.binding}"))
            offset += window.region.size
        yield results
