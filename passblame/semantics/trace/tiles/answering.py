"""Answers the questions about kernels."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from passblame.model.checked import Checked
from passblame.model.findings import Kind
from passblame.model.questions import CheckKernel, CheckKernels, Forms, Lowering
from passblame.model.scenario import Kernels, Scenario, Snapshot
from passblame.semantics.ir import Module, Op, ParseError
from passblame.semantics.session import Session
from passblame.semantics.trace.checks.context import Results
from passblame.semantics.trace.checks.counts import Counts, Expected
from passblame.semantics.trace.exports import Kernel, kernels_in
from passblame.semantics.trace.tiles.body import Body
from passblame.semantics.trace.tiles.checking import Counted, check_kernel
from passblame.semantics.trace.tiles.counts import chosen, count_of
from passblame.semantics.trace.tiles.launches import Numbers, Work, works_of
from passblame.semantics.trace.tiles.point import Given, UnknownError
from passblame.semantics.trace.values import Export

KIND = Kind.WORKGROUP_COUNT
# A loop over growing shapes has many workloads. Their counts are all read, but only these tiled.
_MOST_WORKLOADS = 16

Variant = dict[str, Kernel]


@dataclass
class AllKernels:
    results: Results = field(default_factory=Results)
    counts: Counts = field(default_factory=Counts)


def check_all(session: Session, question: CheckKernels) -> Checked:
    return all_kernels(session, question.kernels, question.scenario).results.summary()


def all_kernels(session: Session, kernels: Kernels, scenario: Scenario) -> AllKernels:
    def make() -> AllKernels:
        works, found = _works(session, kernels.launches, scenario), AllKernels()
        parser = Module("")
        with kernels.forms.open() as lines:
            for line in lines:
                try:
                    _check_executable(parser, scenario, json.loads(line), works, found)
                except ParseError as error:
                    found.results.unsure(KIND, f"a kernel does not parse alone: {error}")
        return found

    return session.remember((kernels, scenario), make)


def check_one(session: Session, question: CheckKernel) -> Checked:
    scenario, only, results = question.scenario, question.name, Results()

    def variants(path: Path) -> dict[tuple[str, str], Variant]:
        return _variants(session.module(path, scenario.packed_booleans))

    def body(path: Path | None, place: tuple[str, str], name: str) -> Body | None:
        kernel = variants(path).get(place, {}).get(name) if path else None
        return Body(kernel.function.regions[0]) if kernel and kernel.function else None

    works = _works(session, question.launches, scenario)
    for place, variant in variants(question.path).items():
        if only and place != (only.executable, only.variant):
            continue
        for kernel, launches in _launched(variant, works, results):
            if only and kernel.name != only.export:
                continue
            own = body(question.body or question.path, place, kernel.name)
            tiled = body(question.tiled, place, kernel.name)
            if own is None:
                results.unsure(KIND, f"the kernel {kernel.name} has no readable form")
                continue
            for work in _samples(launches):
                check_kernel(kernel, own, question.form, tiled, work, results)
    return results.summary()


def _works(session: Session, launches: Snapshot, scenario: Scenario) -> dict[Export, list[Work]]:
    return session.remember(
        (launches, scenario),
        lambda: works_of(session.traces(launches, scenario), session.exports(launches, scenario)),
    )


def _variants(module: Module) -> dict[tuple[str, str], Variant]:
    variants: dict[tuple[str, str], Variant] = defaultdict(dict)
    for kernel in kernels_in(module):
        variants[kernel.executable, kernel.container.symbol or ""][kernel.name] = kernel
    return variants


def _launched(
    variant: Variant, works: dict[Export, list[Work]], results: Results
) -> Iterator[tuple[Kernel, list[Work]]]:
    """Each export with the launches that end up in it."""
    launches = defaultdict(list)
    for name, kernel in variant.items():
        for work in works.get(Export(kernel.executable, name), ()):
            try:
                launches[chosen(variant, name, Given(workload=work.workload)).name].append(work)
            except UnknownError as error:
                results.unsure(KIND, str(error))
    return ((variant[name], found) for name, found in launches.items())


def _samples(works: Sequence[Work]) -> list[Work]:
    """The first and the last launch of some workloads, the smallest and the largest among them."""
    alike: dict[Numbers, list[Work]] = defaultdict(list)
    for work in works:
        alike[work.workload].append(work)
    workloads = sorted(alike, key=lambda workload: [n or 0 for n in workload])
    if len(workloads) > _MOST_WORKLOADS:
        workloads = workloads[: _MOST_WORKLOADS // 2] + workloads[-_MOST_WORKLOADS // 2 :]
    return list(dict.fromkeys(alike[workload][end] for workload in workloads for end in (0, -1)))


def _functions(parser: Module, scenario: Scenario, texts: Iterable[str]) -> dict[str, Op]:
    modules = (
        Module(text, packed_booleans=scenario.packed_booleans, beside=parser) for text in texts
    )
    functions = (op for module in modules for op in module.body if op.name == "func.func")
    return {op.symbol or "": op for op in functions if op.regions[0]}


def _check_executable(
    parser: Module,
    scenario: Scenario,
    forms: Forms,
    works: dict[Export, list[Work]],
    found: AllKernels,
) -> None:
    for (_, name), variant in _variants(Module(forms["exports"], beside=parser)).items():
        launched = list(_launched(variant, works, found.results))
        if not launched:
            continue
        tiled = _functions(parser, scenario, forms["tiled"].get(name, ()))
        distributed = _functions(parser, scenario, filter(None, [forms["distributed"].get(name)]))
        for kernel, launches in launched:
            bodies = (functions.get(kernel.name) for functions in (tiled, distributed))
            early, late = (Body(op.regions[0]) if op else None for op in bodies)
            _check_forms(kernel, early, late, launches, found)


def _check_forms(
    kernel: Kernel,
    tiled: Body | None,
    distributed: Body | None,
    works: list[Work],
    found: AllKernels,
) -> None:
    results, counted = found.results, {}
    for work in _samples(works):
        if tiled:
            check_kernel(kernel, tiled, Lowering.TILED, None, work, results)
        if distributed:
            counted[work.workload] = check_kernel(
                kernel, distributed, Lowering.DISTRIBUTED, tiled, work, results
            )
        else:
            results.unsure(KIND, f"the kernel {kernel.name} has no readable form")
    for work in works:
        if work.workload not in counted:
            counted[work.workload] = _count_alone(kernel, work)
        result = counted[work.workload]
        tiles = result.tiles
        expected = Expected(
            result.count,
            work.workload,
            tiles.count if tiles else None,
            tiles.sizes if tiles else (),
            tiles.derivation if tiles else "",
            result.note,
        )
        found.counts.add(kernel.name, work.constants, expected)


def _count_alone(kernel: Kernel, work: Work) -> Counted:
    try:
        return Counted(count_of(kernel, None, Given(work.constants, work.workload)))
    except UnknownError:
        return Counted()
