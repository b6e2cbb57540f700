"""What the parent may ask the reader about the constructs that a compile failure is about."""

import re
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from passblame.model.questions import Question

NO_STACK_FITS = 2**32
"""Bytes. Threads get a few megabytes on a CPU, and far less on a GPU."""

Address = tuple[int, ...]
"""The way from the top module to an op: its position in each enclosing op."""


@dataclass(frozen=True)
class Holder:
    """What an op is inside."""

    executable: str | None = None
    function: str | None = None
    location: str | None = None
    """Of a kernel's function, which is that of the op that the kernel was formed around."""


@dataclass(frozen=True)
class OpKey:
    """What tells an op from others, and stays the same while no pass touches it."""

    name: str
    location: str | None
    types: str
    """As the generic form prints them: `(i32, i32) -> i32`."""
    attributes: str
    """A digest."""


@dataclass(frozen=True)
class OpSeen:
    """An op of one snapshot."""

    key: OpKey
    title: str
    """What its author would call it: `onnx.Resize`, and not `torch.operator`."""
    position: int
    """Among all the ops of that snapshot, in the order in which they are printed."""
    holder: Holder
    elements: tuple[str, ...]
    """The element types of its operands and results."""
    holds_code: bool
    """It is a function or a module, or holds them."""


@dataclass(frozen=True)
class Mention:
    """An op as the compiler printed it, which may have been in the middle of a pass."""

    name: str
    location: str | None
    text: str
    """In generic form, without its location."""

    @property
    def signature(self) -> str | None:
        """Such as `(f32) -> f32`. None if the text was cut short."""
        printed = re.fullmatch(r".* : (\(.*\) -> \S.*)", self.text, re.DOTALL)
        return printed[1] if printed else None


@dataclass(frozen=True)
class Match:
    op: OpSeen
    same_types: bool


@dataclass(frozen=True)
class FindMention(Question[Match | None]):
    """The op of that name, place and element types inside `scope`."""

    path: Path
    scope: Address
    mention: Mention


@dataclass(frozen=True)
class FindSource(Question[OpSeen | None]):
    """For an op that a pass made: the one at its place that has the most in common with it."""

    path: Path
    scope: Address
    made: Mention


@dataclass(frozen=True)
class FindKernel(Question[Holder | None]):
    """The one function that has this name, or whose executable has."""

    path: Path
    symbol: str


@dataclass(frozen=True)
class FindOp(Question[OpSeen | None]):
    path: Path
    key: OpKey


@dataclass(frozen=True)
class FindForerunner(Question[OpSeen | None]):
    """The op of `before` that a pass changed into this op of `after`. None if the op is new."""

    before: Path
    after: Path
    op: OpSeen


@dataclass(frozen=True)
class ListOps(Question[list[OpSeen]]):
    """The ops inside `scope`, without functions: from one place in the source, or of one class."""

    path: Path
    scope: Address
    location: str | None = None
    op_class: str | None = None
    """As C++ names it, with its innermost namespace: `vector::MaskedStoreOp`."""


@dataclass(frozen=True)
class FindCaller(Question[OpSeen | None]):
    """An op that calls the symbol, or that LLVM turns into a call of it."""

    path: Path
    scope: Address
    symbol: str


@dataclass(frozen=True)
class Verify(Question[str | None]):
    """Why the parser or the verifier refuses the snapshot, if one does."""

    path: Path


class Resource(StrEnum):
    STACK = "stack"
    SHARED = "shared memory"
    VECTOR = "vector size"

    @property
    def rule(self) -> str:
        return f"{self.name.lower()}-over-limit"


@dataclass(frozen=True)
class Allocated:
    """An allocation, or a vector."""

    op: OpSeen
    type: str
    size: int | None
    """In bytes. None if it is only known at run time."""


@dataclass(frozen=True)
class Usage:
    """What one function takes of one resource."""

    resource: Resource
    buffers: tuple[Allocated, ...]
    """The largest first, and never none."""

    @property
    def amount(self) -> int:
        """Allocations add up, and of vectors the largest counts."""
        sizes = [buffer.size or 0 for buffer in self.buffers]
        return max(sizes) if self.resource is Resource.VECTOR else sum(sizes)

    @property
    def is_dynamic(self) -> bool:
        return any(buffer.size is None for buffer in self.buffers)

    @property
    def holder(self) -> Holder:
        return self.buffers[0].op.holder


@dataclass(frozen=True)
class Measure(Question[list[Usage]]):
    """Of every function inside `scope`, or only of `function` where there is one of that name."""

    path: Path
    scope: Address = ()
    function: str | None = None


class Directive(StrEnum):
    """The attributes by which one pass tells a later one what to do, the most specific first."""

    LAYOUT = "layout"
    MAPPING = "mapping"
    TILES = "lowering_config"
    PIPELINE = "translation_info"


@dataclass(frozen=True)
class Annotation:
    directive: Directive
    value: str
    op: OpSeen


@dataclass(frozen=True)
class ListAnnotations(Question[list[Annotation]]):
    """`scope` and `function` are as for `Measure`."""

    path: Path
    scope: Address = ()
    function: str | None = None


@dataclass(frozen=True)
class FindAnnotation(Question[OpSeen | None]):
    """An op that has the annotation, or an earlier form of it."""

    path: Path
    annotation: Annotation


@dataclass(frozen=True)
class Strip(Question[bool]):
    """Writes the module without these annotations."""

    path: Path
    annotations: tuple[Annotation, ...]
    to: Path


@dataclass(frozen=True)
class Excerpt(Question[str]):
    """The ops at `positions` with what feeds them. With none, the chief ops of `scope`."""

    path: Path
    scope: Address
    positions: tuple[int, ...]
    caption: str
    """A comment for the line above the first of them."""
