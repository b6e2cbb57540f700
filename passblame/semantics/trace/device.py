"""Memory and its timeline, as every dialect from `stream` down uses them."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from passblame.semantics.ir import Op
from passblame.semantics.machine import Value
from passblame.semantics.trace.contents import Contents, Fill, Provenance
from passblame.semantics.trace.events import Copy, Free, Launch, Range, Repeat, Timing, Touch, Trace
from passblame.semantics.trace.values import Fence, Storage, View, Window


def joined(fences: Iterable[Value]) -> int:
    """What has finished once all the fences have. Of an unknown fence, assume everything."""
    done = 0
    for fence in fences:
        if fence is not None:
            done |= fence.done if isinstance(fence, Fence) else -1
    return done


class Device:
    def __init__(self, trace: Trace) -> None:
        self.trace = trace
        self.now = Timing(None, 0)
        self._submissions = 0
        self._waves = 0
        self._live_bytes = 0

    def allocate(self, op: Op, size: int, contents: Contents | None = None) -> View:
        self._live_bytes += max(size, 0)
        self.trace.peak_bytes = max(self.trace.peak_bytes, self._live_bytes)
        buffer = Storage(size, Contents(8 * size), f"the buffer from {op.title}", op)
        view = View(buffer, 0, size)
        if contents:
            view.write(contents)
        return view

    def free(self, op: Op, view: View) -> None:
        self._live_bytes -= view.buffer.size
        self.trace.memory.append(Free(op, view.buffer, self.now))

    def part(self, op: Op, what: str, view: View, offset: int, length: int) -> View:
        self.trace.ranges.append(Range(op, what, offset, length, view.size, view.buffer.name))
        return view.part(offset, length)

    def touch(
        self,
        op: Op,
        what: str,
        view: View,
        write: bool,
        launch: Launch | None = None,
        window: Window | None = None,
        exact: bool = True,
    ) -> None:
        if view.size > 0:
            start, end = view.offset, view.offset + view.size
            touch = Touch(op, what, view.buffer, start, end, write, self.now, launch, window, exact)
            self.trace.memory.append(touch)

    def read(self, op: Op, view: View, offset: int, length: int) -> Contents:
        what = f"the source of {op.title}"
        source = self.part(op, what, view, offset, length)
        self.touch(op, what, source, write=False)
        return source.read()

    def write(self, op: Op, view: View, offset: int, length: int, contents: Contents) -> None:
        what = f"the target of {op.title}"
        target = self.part(op, what, view, offset, length)
        self.touch(op, what, target, write=True)
        target.write(contents)

    def fill(self, op: Op, view: View, offset: int, length: int, pattern: Provenance) -> None:
        self.write(
            op, view, offset, length, self.repeated(op, view.offset + offset, length, pattern)
        )

    def repeated(self, op: Op, offset: int, length: int, pattern: Provenance) -> Contents:
        """What a fill command writes. One of a wider pattern becomes a dispatch."""
        if isinstance(pattern, Fill) and len(pattern.pattern) in (2, 4):
            self.trace.repeats.append(Repeat(op, offset, length, len(pattern.pattern)))
        return Contents.of(pattern, 8 * length)

    def copy(self, op: Op, source: View, start: int, target: View, offset: int, size: int) -> None:
        self.trace.copies.append(Copy(op, source.part(start, size), target.part(offset, size)))
        self.write(op, target, offset, size, self.read(op, source, start, size))

    def wait(self, fences: Iterable[Value]) -> None:
        """The host waits."""
        self.now = self.now._replace(after=self.now.after | joined(fences))

    @contextmanager
    def submission(self, waits: Iterable[Value], signal: Value = None) -> Iterator[Fence]:
        """Work on a queue, which starts after `waits`. Yields the fence that it signals."""
        host = self.now
        self.now = Timing(self._submissions, host.after | joined(waits))
        fence = signal if isinstance(signal, Fence) else Fence()
        fence.done |= self.now.after | 1 << self._submissions
        self._submissions += 1
        try:
            yield fence
        finally:
            self.now = host

    def lanes(self, commands: Iterable[Value]) -> Iterator[Value]:
        """Yields commands that may run at the same time, each in a lane of its own."""
        outer = self.now
        if outer.wave is not None:
            yield from commands
            return
        self._waves += 1
        wave = self._waves
        for lane, command in enumerate(commands):
            self.now = outer._replace(wave=wave, lane=lane)
            yield command
        self.now = outer
