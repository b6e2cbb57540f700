"""The frameworks that say what a front end's ops mean, and what the reader is asked about those."""

from dataclasses import dataclass
from pathlib import Path

from passblame.model.questions import ValuesQuestion
from passblame.model.scenario import Call
from passblame.model.values import Reference


@dataclass(frozen=True)
class Framework:
    dialect: str
    """What a verdict calls the front end."""
    evaluator: str
    modules: tuple[str, ...]
    """Those that the reader imports."""
    advice: str
    """How to install it."""


_EXTRA = "To install it, run pip install '.[references]' in passblame's checkout"
STABLEHLO = Framework("StableHLO", "jaxlib", ("jaxlib.mlir.ir", "jax"), _EXTRA)
ONNX = Framework("ONNX", "ONNX's reference evaluator", ("onnx.reference",), _EXTRA)
TORCH = Framework(
    "the torch dialect", "PyTorch", ("torch",), "To install it, run pip install torch"
)


@dataclass(frozen=True)
class LoneOp:
    """One op of the reporter's program as a function, with the inputs that it got there."""

    op: str
    attributes: str
    location: str | None
    call: Call


@dataclass(frozen=True)
class SplitOps(ValuesQuestion[tuple[LoneOp, ...]]):
    """In the order of execution. Each function is written to a file of its name, with `.mlir`."""

    reference: Reference
    to: Path


@dataclass(frozen=True)
class HasOp(ValuesQuestion[bool]):
    """Whether a snapshot has an op of that name, from that place in the source."""

    path: Path
    name: str
    location: str | None


@dataclass(frozen=True)
class LoadFramework(ValuesQuestion[bool]):
    """Imports it before it is needed. The answer says whether that worked."""

    framework: Framework
