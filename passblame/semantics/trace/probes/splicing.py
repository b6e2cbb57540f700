"""Adds probes to a `vm` snapshot.

A probe stores its value in a global, and calls a function without arguments that prints it. So it
needs no register, it does not rely on the passing of arguments that it is there to watch, and no
two probes of one value can be merged.
"""

from collections.abc import Sequence
from typing import Any

from iree.compiler import ir

from passblame.model.probes import Probes, Splice
from passblame.semantics.ir import Module, Op
from passblame.semantics.ir.types import Type
from passblame.semantics.session import Session
from passblame.semantics.trace.probes import log
from passblame.semantics.trace.probes.sites import ProbeSite, calls_import, is_reference, sites_of

_TRACE = "hal.buffer_view.trace"
_DISPATCH, _WORKGROUP_X = "hal.command_buffer.dispatch", 3
_OWN = ("hal.", "io_parameters.")
_KEPT_APART = "attributes {inlining_policy = #util.inline.never}"

_PRINTER = f"""
vm.import private @{_TRACE}(%key : !vm.buffer, %views : !vm.ref<!hal.buffer_view> ...)
vm.global.i64 private mutable @__probe_tag : i64
vm.global.i64 private mutable @__probe_word : i64
vm.global.i64 private mutable @__probe_lines : i64
vm.func private @__probe_print() {_KEPT_APART} {{
  %lines = vm.global.load.i64 @__probe_lines : i64
  %most = vm.const.i64 {log.MAX_LINES}
  %room = vm.cmp.lt.i64.s %lines, %most : i64
  vm.cond_br %room, ^print, ^done
^print:
  %c0 = vm.const.i64.zero
  %c1 = vm.const.i64 1
  %c2 = vm.const.i64 2
  %c4 = vm.const.i32 4
  %c8 = vm.const.i32 8
  %c24 = vm.const.i64 24
  %nibbles = vm.const.i64 {log.NIBBLES}
  %letters = vm.const.i64 {log.LETTERS}
  %more = vm.add.i64 %lines, %c1 : i64
  vm.global.store.i64 %more, @__probe_lines : i64
  %tag = vm.global.load.i64 @__probe_tag : i64
  %word = vm.global.load.i64 @__probe_word : i64
  %shifted = vm.shr.i64.u %word, %c4 : i64
  %low = vm.and.i64 %word, %nibbles : i64
  %high = vm.and.i64 %shifted, %nibbles : i64
  %first = vm.or.i64 %low, %letters : i64
  %second = vm.or.i64 %high, %letters : i64
  %key = vm.buffer.alloc %c24, %c8 : !vm.buffer
  vm.buffer.store.i64 %tag, %key[%c0] : i64 -> !vm.buffer
  vm.buffer.store.i64 %first, %key[%c1] : i64 -> !vm.buffer
  vm.buffer.store.i64 %second, %key[%c2] : i64 -> !vm.buffer
  vm.call.variadic @{_TRACE}(%key, []) : (!vm.buffer, !vm.ref<!hal.buffer_view> ...)
  vm.return
^done:
  vm.return
}}
"""
_WIDEN = "%word = vm.ext.i32.i64.u %narrow : i32 -> i64"
_TO_WORD = {
    "i32": "%word = vm.ext.i32.i64.u %value : i32 -> i64",
    "i64": "%word = vm.global.load.i64 @{name}_value : i64",
    "f32": f"%narrow = vm.bitcast.f32.i32 %value : f32 -> i32\n{_WIDEN}",
    "f64": "%word = vm.bitcast.f64.i64 %value : f64 -> i64",
    "ref": f"""%narrow = vm.cmp.nz.ref %value : {{type}}
        %null = vm.const.ref.zero : {{type}}
        vm.global.store.ref %null, @{{name}}_value : {{type}}
        {_WIDEN}""",
}


def _recorder(name: str, suffix: str, type_: str, tag: bytes) -> str:
    """A global for one type, and the function that prints it."""
    return f"""
    vm.global.{suffix} private mutable @{name}_value : {type_}
    vm.func private @{name}() {_KEPT_APART} {{
      %value = vm.global.load.{suffix} @{name}_value : {type_}
      {_TO_WORD[suffix].format(name=name, type=type_)}
      %tag = vm.const.i64 {int.from_bytes(tag, "little")}
      vm.global.store.i64 %tag, @__probe_tag : i64
      vm.global.store.i64 %word, @__probe_word : i64
      vm.call @__probe_print() : () -> ()
      vm.return
    }}"""


class _Splicer:
    def __init__(self, module: Module) -> None:
        self._module = module
        self._names: dict[str, str] = {}
        self._helpers = [_PRINTER, _recorder("__probe_site", "i32", "i32", log.SITE)]

    def add(self, number: int, site: ProbeSite) -> None:
        with ir.InsertionPoint(site.op.raw), site.op.raw.location:
            self._record("__probe_site", "i32", _constant(number))
            values, types = site.raw_values, site.types
            for index in site.indices:
                self._record(*self._recorder_of(types[index]), values[index])

    def finish(self) -> None:
        helpers = ir.Module.parse(f"vm.module @probes {{ {''.join(self._helpers)} }}")
        end = self._module.body[-1].raw
        for op in Op(helpers.operation, self._module).children[0].children:
            if op.symbol and op.symbol not in self._module.symbols:
                op.raw.move_before(end)

    def _recorder_of(self, type_: Type) -> tuple[str, str]:
        suffix = "ref" if is_reference(type_) else type_.text
        if type_.text not in self._names:
            name = self._names[type_.text] = f"__probe_{len(self._names)}"
            self._helpers.append(_recorder(name, suffix, type_.text, log.VALUE))
        return self._names[type_.text], suffix

    def _record(self, name: str, suffix: str, value: Any) -> None:
        attributes = {"global": ir.FlatSymbolRefAttr.get(f"{name}_value")}
        ir.Operation.create(f"vm.global.store.{suffix}", [], [value], attributes)
        ir.Operation.create("vm.call", [], [], {"callee": ir.FlatSymbolRefAttr.get(name)})


def _constant(number: int) -> Any:
    i32 = ir.IntegerType.get_signless(32)
    attributes = {"value": ir.IntegerAttr.get(i32, number)}
    return ir.Operation.create("vm.const.i32", [i32], [], attributes).results[0]


def _stop_kernels(module: Module) -> None:
    """The host program stays as it is, call for call."""
    for call in (site.op for site in sites_of(module, Probes.CALLS) if site.owner is site.op):
        if call.title == _DISPATCH:
            with ir.InsertionPoint(call.raw), call.raw.location:
                call.raw.operands[_WORKGROUP_X] = _constant(0)
        elif calls_import(call) and ("dispatch" in call.title or not call.title.startswith(_OWN)):
            raise ValueError(f"{call.title} may run code that cannot be switched off")


def _outline(sites: Sequence[ProbeSite]) -> list[object]:
    return [(site.function.symbol, site.op.title, site.role, site.indices) for site in sites]


def _add_probes(session: Session, module: Module, question: Splice) -> None:
    sites = sites_of(module, question.probes)
    if question.exact != question.snapshot:
        elided = sites_of(session.module(question.snapshot, False), question.probes)
        if _outline(elided) != _outline(sites):
            raise ValueError("a second compile gave another program")
    splicer = _Splicer(module)
    for number, site in enumerate(sites):
        splicer.add(number, site)
    splicer.finish()


def splice(session: Session, question: Splice) -> bool:
    # A copy of its own: the session's modules are shared with other questions.
    module = Module.load(question.exact)
    with module.context:
        if question.probes is Probes.NO_KERNELS:
            _stop_kernels(module)
        else:
            _add_probes(session, module, question)
    with question.to.open("wb") as file:
        module.top.raw.write_bytecode(file)
    return True
