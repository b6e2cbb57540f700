"""Chooses where the probes go. Splicing and comparing number the sites alike."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from passblame.model.probes import ProbeRole, Probes
from passblame.semantics.ir import Block, Module, Op
from passblame.semantics.ir.types import Type

LOAD = "hal.buffer.load"
_BRANCHES = ("vm.br", "vm.cond_br", "vm.br_table")
# The shapes of the inputs are known, unlike the rest of what the runtime returns.
_PREDICTABLE = ("hal.buffer_view.dim", "hal.buffer_view.rank")
_UNMODELLED = ("vm.buffer.", "vm.list.", "vm.import.resolved")


@dataclass(frozen=True)
class ProbeSite:
    """Values that are recorded just before `op` runs."""

    function: Op
    op: Op
    role: ProbeRole
    owner: Op | Block
    """The values are the operands of `op`, the results of the op before it, or a block's."""
    indices: tuple[int, ...]

    @property
    def types(self) -> Sequence[Type]:
        if isinstance(self.owner, Block):
            return self.owner.argument_types
        return self.owner.operand_types if self.owner is self.op else self.owner.result_types

    @property
    def raw_values(self) -> Any:
        if isinstance(self.owner, Block):
            return self.owner.raw.arguments
        return self.owner.raw.operands if self.owner is self.op else self.owner.raw.results


def is_reference(type_: Type) -> bool:
    return type_.kind != "scalar"


def is_call(op: Op) -> bool:
    return op.name.startswith("vm.call")


def calls_import(op: Op) -> bool:
    return is_call(op) and op.module.symbols[op.title].name == "vm.import"


def sites_of(module: Module, probes: Probes) -> list[ProbeSite]:
    functions = (op for op in module.body if op.name == "vm.func")
    sites = (site for function in functions for site in _in_function(function, probes))
    return [site for site in sites if site.indices]


def _in_function(function: Op, probes: Probes) -> Iterator[ProbeSite]:
    def site(op: Op, role: ProbeRole, owner: Op | Block, types: Sequence[Type]) -> ProbeSite:
        wanted = (
            index
            for index, type_ in enumerate(types)
            if probes is not Probes.NUMBERS or not is_reference(type_)
        )
        return ProbeSite(function, op, role, owner, tuple(wanted))

    blocks = function.regions[0]
    resumed = {b.ops[-1].successors[0] for b in blocks if b.ops[-1].name.endswith("yieldable")}
    for position, block in enumerate(blocks):
        if role := _entry_role(position, position in resumed, probes):
            yield site(block.ops[0], role, block, block.argument_types)
        for previous, op in zip([None, *block.ops], block.ops, strict=False):
            if previous and (role := _result_role(previous, probes)):
                yield site(op, role, previous, previous.result_types)
            if role := _operand_role(op, probes):
                yield site(op, role, op, op.operand_types)


def _entry_role(position: int, resumed: bool, probes: Probes) -> ProbeRole | None:
    if probes is Probes.LOADS:
        return None
    if resumed:
        return ProbeRole.GIVEN
    if position == 0:
        return ProbeRole.PARAMETER
    return None if probes is Probes.CALLS else ProbeRole.BLOCK_ARGUMENT


def _result_role(op: Op, probes: Probes) -> ProbeRole | None:
    if probes is Probes.LOADS:
        return ProbeRole.GIVEN if op.title == LOAD else None
    if calls_import(op):
        return None if op.title in _PREDICTABLE else ProbeRole.GIVEN
    if is_call(op):
        return ProbeRole.RESULT
    # Without the references themselves, it takes their tests to stay on the run's path.
    tests_reference = probes is Probes.NUMBERS and op.name == "vm.cmp.nz.ref"
    # The runtime's floating point need not round as ours does.
    rounds = any(type_.is_float for type_ in (*op.operand_types, *op.result_types))
    return ProbeRole.GIVEN if tests_reference or rounds or op.name.startswith(_UNMODELLED) else None


def _operand_role(op: Op, probes: Probes) -> ProbeRole | None:
    if probes is Probes.LOADS:
        return None
    if calls_import(op):
        return ProbeRole.IMPORT
    if op.name in _BRANCHES:
        return None if probes is Probes.CALLS else ProbeRole.OPERAND
    stores = op.name.startswith("vm.global.store.") and "indirect" not in op.name
    return ProbeRole.OPERAND if is_call(op) or stores or op.name == "vm.return" else None
