"""Executes programs for the reader, and keeps what later questions need again."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

import numpy as np

from passblame.model.data import parse_values
from passblame.model.values import Program, Reference, Setting
from passblame.semantics.ir import Module, Op, ParseError
from passblame.semantics.machine import StopError
from passblame.semantics.session import Session
from passblame.semantics.trace.exports import Kernel, kernels_in
from passblame.semantics.values import frontends
from passblame.semantics.values.constants import Constants
from passblame.semantics.values.data import Array, Data
from passblame.semantics.values.dialects import HANDLERS
from passblame.semantics.values.launch import Form, Launchable, Place
from passblame.semantics.values.machine import Executor
from passblame.semantics.values.marks import Cause
from passblame.semantics.values.program import Shaped, call_entry
from passblame.semantics.values.rounding import Rounding

_HANDLERS = HANDLERS | frontends.HANDLERS


@dataclass(frozen=True)
class Way:
    """How to execute."""

    rounding: Rounding = field(default_factory=Rounding)
    follows: str = "undefined"
    races: bool = False
    tags: tuple[int, bool] | None = None
    """The input whose elements' marks count them, and whether they count backwards."""
    without: tuple[int, int] | None = None
    """An input, and a number in it to take for zero."""
    only: Callable[[Place, int, int], Array] | None = None
    budget: int | None = None


@dataclass(frozen=True)
class Computation:
    results: Sequence[Shaped | None]
    machine: Executor
    untouched: Sequence[Array] = ()
    """For a dispatch: which elements of each result it left as they were."""

    @property
    def causes(self) -> list[Cause]:
        """Of the marks that reach its results."""
        marks = (result.data.marks for result in self.results if result)
        return [cause for some in marks for cause in self.machine.causes.among(some).values()]


def executor(session: Session, program: Program, setting: Setting, way: Way) -> Executor:
    def load(path: Path) -> Module:
        try:
            return session.module(path, setting.packed_booleans)
        except ParseError as error:
            raise StopError(f"the IR does not parse or verify: {error}") from None

    module = load(program.snapshot.path)
    forms = _forms(module)
    if program.tiled:
        # A kernel that no pass tiles has one workgroup, and stays as it was written.
        forms = forms | _tiled(session, program.tiled, setting)
    for path in program.kernels:
        forms = forms | _forms(load(path))
    constants = Constants(program, setting.parameters, load)
    machine = Executor(
        module,
        _HANDLERS,
        constants,
        Launchable(forms, way.only),
        way.rounding,
        program.snapshot.in_place,
    )
    machine.follows, machine.races = way.follows, [] if way.races else None
    machine.budget = way.budget or machine.budget
    return machine


@contextmanager
def executing() -> Iterator[None]:
    """Overflow and NaN are results here, and no reason for a warning."""
    with np.errstate(all="ignore"):
        yield


def compute(machine: Executor, reference: Reference, way: Way) -> Computation:
    inputs = parse_values(reference.call.inputs, Path.cwd())

    def altered(number: int, tensor: Data) -> Data:
        if way.tags and way.tags[0] == number:
            return tensor.marked(counted(tensor.shape, way.tags[1]))
        if way.without and way.without[0] == number:
            return Data(tensor.array * (tensor.array != way.without[1]), tensor.rank)
        return tensor

    with executing():
        return Computation(call_entry(machine, reference.call.function, inputs, altered), machine)


def counted(shape: Sequence[int], backwards: bool) -> Array:
    numbers = np.arange(1, np.prod(shape, dtype=np.int64) + 1, dtype=np.int32)
    return (numbers[::-1] if backwards else numbers).reshape(shape)


def _variants(module: Module) -> Iterator[dict[str, Kernel]]:
    """Of each executable, the first."""
    variants: dict[str, dict[Op, dict[str, Kernel]]] = {}
    for kernel in kernels_in(module):
        variants.setdefault(kernel.executable, {}).setdefault(kernel.container, {})[kernel.name] = (
            kernel
        )
    return (next(iter(own.values())) for own in variants.values())


@lru_cache(4)
def _forms(module: Module) -> dict[Place, Form]:
    return {
        (kernel.executable, name): Form(kernel, variant)
        for variant in _variants(module)
        for name, kernel in variant.items()
    }


def _tiled(session: Session, path: Path, setting: Setting) -> dict[Place, Form]:
    forms, parser = {}, Module("")
    for line in path.read_text().splitlines():
        texts = json.loads(line)
        for variant in _variants(Module(texts["exports"], beside=parser)):
            dumps = texts["tiled"].get(next(iter(variant.values())).container.symbol, ())
            modules = (
                Module(t, packed_booleans=setting.packed_booleans, beside=parser) for t in dumps
            )
            for op in (op for module in modules for op in module.body if op.symbol in variant):
                kernel = variant[op.symbol or ""]
                forms[kernel.executable, kernel.name] = Form(kernel, variant, op)
    return forms
