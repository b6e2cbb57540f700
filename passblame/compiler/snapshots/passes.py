"""The passes of a stretch of the pipeline, with the whole module after each."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from itertools import takewhile
from pathlib import Path
from typing import Self

from passblame.compiler.job import Job
from passblame.compiler.phases import Phase
from passblame.compiler.snapshots.banners import Entry
from passblame.compiler.snapshots.compilation import fresh_folder
from passblame.compiler.snapshots.irtext import EXECUTABLE, MODULE, VARIANT, Address
from passblame.compiler.snapshots.outline import PassEvent, event_of, outline, run_number
from passblame.compiler.snapshots.roles import COPY_ON_WRITE, OPAQUE, is_wrapper
from passblame.compiler.snapshots.segment import Log, Segment
from passblame.compiler.snapshots.splice import Chain, Edit, Splicer, apply
from passblame.sandbox import Ending


@dataclass(frozen=True)
class Scope:
    chain: Chain
    """The name and symbol of each op, from the top module down to the one the pass ran on."""
    address: Address = ()

    @property
    def executable(self) -> str | None:
        return next((symbol for name, symbol in self.chain if name == EXECUTABLE), None)

    def __str__(self) -> str:
        name, symbol = self.chain[-1]
        text = f"{name} @{symbol}" if symbol else name
        # Variants and their modules are named alike in every executable.
        if len(self.chain) > 2 and name in (MODULE, VARIANT) and self.chain[1][1]:
            text += f" in @{self.chain[1][1]}"
        return text


@dataclass(frozen=True)
class Step:
    """One pass on one op."""

    pass_name: str
    phase: Phase
    options: str | None
    """As the compiler printed them, without the braces. None before 3.12, which prints none."""
    scope: Scope
    in_place: bool
    """Whether tied operands are updates in place in the snapshot after this step."""
    failed: bool = False


@dataclass(eq=False)
class Recording:
    """One run of a segment, as edits of the module that it started with."""

    segment: Segment
    log: Log
    in_place: bool
    """At its start."""
    edits: list[Edit] = field(default_factory=list)
    places: list["Place"] = field(default_factory=list)
    events: list[PassEvent] | None = None
    """Of another run of the segment, which shows the passes that change nothing too."""

    def text(self, edits: int) -> str:
        return apply(self.segment.start.read_text(errors="replace"), self.edits[:edits])

    def run_of(self, entry: Entry) -> int:
        events, name = self._outline, entry.banner.pass_name
        starts = [n for n, e in enumerate(events) if e.banner.before and e.banner.pass_name == name]
        if entry.banner.before:
            own = [e for e in self.log.entries if e.banner.before and e.banner.pass_name == name]
            starts = starts[: own.index(entry) + 1]
        else:
            end = self._end_in_outline(entry)
            starts = [start for start in starts if start < end] or starts[:1]
        return run_number(events, starts[-1]) if starts else 1

    @property
    def _outline(self) -> list[PassEvent]:
        if self.events is None:
            self.events = outline(self.segment, changes_only=True)[0]
        return self.events

    def _end_in_outline(self, entry: Entry) -> int:
        # MLIR tells a change by the addresses of ops. So a pass that only rebuilds an op as it was
        # can count as a change in one run and not in the next, and the two lists must be aligned.
        # Only one op's are, since the dumps of siblings need not be in the order of the run.
        op = _op_of(entry)
        dumps = [d for d in self.log.entries if not d.banner.before and _op_of(d) == op]
        ends = [
            n
            for n, event in enumerate(self._outline)
            if not event.banner.before and _known_as(event.op_name, event.symbol) == op
        ]
        ours = [dump.banner.pass_name for dump in dumps]
        theirs = [self._outline[end].banner.pass_name for end in ends]
        position = dumps.index(entry)
        if ours[: position + 1] != theirs[: position + 1]:
            edits = SequenceMatcher(None, ours, theirs, autojunk=False).get_opcodes()
            first, other = next((a, b) for _, a, stop, b, _ in edits if a <= position < stop)
            position += other - first
        return ends[position] if position < len(ends) else len(self._outline)


def _op_of(entry: Entry) -> tuple[str, str | None]:
    if entry.banner.op:
        return _known_as(*entry.banner.op)
    event = event_of(entry)
    return _known_as(event.op_name, event.symbol)


def _known_as(name: str, symbol: str | None) -> tuple[str, str | None]:
    """An outline does not show the name of the top module."""
    return name, None if name == MODULE else symbol


@dataclass(frozen=True)
class Place:
    """Where in a recording a step is."""

    step: Step
    recording: Recording
    edits: int
    """How many of the recording's edits have been made after the step."""
    entry: Entry
    targets: tuple[tuple[Address, Chain], ...]
    """The ops that the pass ran on. Only copy-on-write has several."""


class PassList:
    """The passes that changed the IR, in order. A step that failed is the last."""

    def __init__(
        self, job: Job, start: Path, places: Sequence[Place] = (), in_place: bool = False
    ) -> None:
        self.job = job
        self.places = places
        self.starts_in_place = in_place
        self.steps: Sequence[Step] = [place.step for place in places]
        self._start = start
        self._folder = fresh_folder(job, "snapshots")

    @classmethod
    def of(cls, *recordings: Recording) -> Self:
        first = recordings[0]
        places = [place for recording in recordings for place in recording.places]
        return cls(first.segment.job, first.segment.start, places, first.in_place)

    def snapshot(self, index: int) -> Path:
        """The whole module after a step, or at the start for -1. A failed step changes nothing."""
        if not -1 <= index < len(self.steps):
            raise IndexError(f"there is no step {index}")
        if index == -1:
            return self._start
        path = self._folder / f"{index}.mlir"
        if not path.exists():
            # The dump before a failed step is the best witness of the IR that it was given.
            given = index == len(self.steps) - 2 and self.steps[-1].failed
            place = self.places[-1 if given else index]
            path.write_text(place.recording.text(place.edits))
        return path

    def run_of(self, index: int) -> int:
        """Which run of its pass in its phase the step is, from 1. It takes one more compile."""
        place = self.places[index]
        return place.recording.run_of(place.entry)


def record_and_count(segment: Segment, *, in_place: bool, rough: bool) -> Recording:
    """As `record`. The run that `run_of` needs is made at the same time, on another core."""
    with ThreadPoolExecutor(1) as pool:
        outlined = pool.submit(outline, segment, changes_only=True)
        recording = record(segment, in_place=in_place, rough=rough)
        recording.events = outlined.result()[0]
    return recording


def record(segment: Segment, *, in_place: bool, rough: bool = False) -> Recording:
    """Runs the segment, and finds its steps. `in_place` is the state at its start."""
    whole = ["--mlir-print-ir-module-scope"] if segment.module_scope else []
    flags = ["--mlir-print-ir-after-change", *whole]
    log = segment.run_quickly(*flags, before=[*OPAQUE, COPY_ON_WRITE], rough=rough)
    recording = Recording(segment, log, in_place)
    splicer = Splicer(segment.start.read_text(errors="replace"))
    failure = log.entries[-1] if log.reached else None
    edits: list[tuple[Edit, bool]] = []
    lost = False
    for entry in _own_entries(log, failure):
        edit = splicer.take(entry)
        if edit is None:
            lost = True
        elif is_wrapper(entry.banner.pass_name):
            # A wrapper stands in for nested passes whose dumps had no place in the module.
            edits.append((edit, lost or entry is failure))
            lost = False
        else:
            edits.append((edit, True))
    for group, is_step in _with_copy_on_write_as_one(edits, failure):
        recording.edits += group
        if is_step:
            entry = group[0].entry
            name, failed = entry.banner.pass_name, entry is failure
            in_place |= name == COPY_ON_WRITE and not failed
            targets = tuple({edit.address: edit.chain for edit in group}.items())
            address, chain = targets[0]
            scope = Scope(chain, address) if len(targets) == 1 else Scope(chain[:1])
            step = Step(name, segment.phase, entry.banner.options, scope, in_place, failed)
            recording.places.append(Place(step, recording, len(recording.edits), entry, targets))
    return recording


def _own_entries(log: Log, failure: Entry | None) -> list[Entry]:
    """Leaves out what opaque passes ran, and the dumps that only mark where a pass starts."""
    own: list[Entry] = []
    started: dict[str, int] = {}
    for entry in takewhile(lambda entry: not entry.banner.failed, log.entries):
        name = entry.banner.pass_name
        if name in OPAQUE and entry is not failure:
            if entry.banner.before:
                started[name] = len(own)
            else:
                del own[started.pop(name, len(own)) :]
        if not entry.banner.before or name == COPY_ON_WRITE or entry is failure:
            own.append(entry)
    if log.finished.ending is not Ending.OK and failure is None:
        # The run may have ended inside an opaque pass.
        del own[min(started.values(), default=len(own)) :]
    return own


def _with_copy_on_write_as_one(
    edits: Sequence[tuple[Edit, bool]], failure: Entry | None
) -> list[tuple[list[Edit], bool]]:
    """Groups the edits into steps, so that no snapshot mixes the two meanings of a tied operand.

    The compiler takes each function through several passes before it turns to the next. Functions
    do not see each other, so all edits before copy-on-write can be made first.
    """
    marks = [
        n
        for n, (edit, _) in enumerate(edits)
        if edit.entry.banner.pass_name == COPY_ON_WRITE and edit.entry is not failure
    ]
    groups = [([edit], is_step) for edit, is_step in edits]
    if not marks:
        return groups
    first = marks[0]
    whole = (n for n in range(first + 1, len(edits)) if edits[n][0].whole and n not in marks)
    stop = next(whole, len(edits))
    stop = max(mark for mark in marks if mark < stop) + 1
    early, copies, late = [], [], []
    copied = set()
    for n in range(first, stop):
        edit = edits[n][0]
        if n in marks:
            copied.add(edit.address)
            copies.append(edit)
        elif edit.address in copied:
            late.append(groups[n])
        else:
            early.append(groups[n])
    rest = _with_copy_on_write_as_one(edits[stop:], failure)
    return [*groups[:first], *early, (copies, True), *late, *rest]
