import re

import pytest

from tests.semantics.trace.support import array, returned, run, trace_of

IMPORTS = """
  vm.import private @hal.buffer_view.buffer(!view) -> !buffer
  vm.import private @hal.buffer.load(!buffer, i64, i32) -> i32
  vm.import private @hal.buffer.store(i32, !buffer, i64, i32)
  vm.import private @hal.command_buffer.create(!device, i32, i32, i64, i32) -> !commands
  vm.import private @hal.command_buffer.fill_buffer(
    !commands, !buffer, i64, i64, i32, i64, i32, i64)
  vm.import private @hal.command_buffer.copy_buffer(
    !commands, i32, i32, !buffer, i64, !buffer, i64, i64, i64)
  vm.import private @hal.device.queue.execute(!device, i64, !fence, !fence, !commands, i64)
  vm.import private @custom.write(!view)"""


def module(body, results, arguments=""):
    """`%i8` is the i32 8, and `%l8` the i64."""
    constants = "".join(
        f"%{kind}{n} = vm.const.{'i32' if kind == 'i' else 'i64'} {n}\n"
        for kind, n in dict.fromkeys(re.findall(r"%([il])(-?\d+)", body))
    )
    return f"""
    !view = !vm.ref<!hal.buffer_view>
    !buffer = !vm.ref<!hal.buffer>
    !commands = !vm.ref<!hal.command_buffer>
    !device = !vm.ref<!hal.device>
    !fence = !vm.ref<!hal.fence>
    vm.module @module {{
      {IMPORTS}
      vm.func private @main({arguments}) -> ({results}) {{
        {constants}{body}
      }}
      vm.export @main
    }}"""


def value_of(expression, type_, before=""):
    (value,) = returned(module(f"{before}\n%r = {expression}\nvm.return %r : {type_}", type_))
    return value


@pytest.mark.parametrize(
    ("expression", "type_", "expected"),
    [
        ("vm.mul.i32 %i1200000000, %i4 : i32", "i32", 505_032_704),
        ("vm.mul.i64 %l1200000000, %l4 : i64", "i64", 4_800_000_000),
        ("vm.fma.i32 %i3, %i4, %i5 : i32", "i32", 17),
        ("vm.div.i32.s %i-7, %i2 : i32", "i32", -3),
        ("vm.div.i32.u %i-2, %i2 : i32", "i32", 2**31 - 1),
        ("vm.rem.i64.s %l-7, %l2 : i64", "i64", -1),
        ("vm.min.i32.u %i-1, %i1 : i32", "i32", 1),
        ("vm.max.i64.s %l-1, %l1 : i64", "i64", 1),
        ("vm.abs.i32 %i-3 : i32", "i32", 3),
        ("vm.not.i32 %i0 : i32", "i32", -1),
        ("vm.shl.i32 %i1, %i33 : i32", "i32", 2),
        ("vm.shl.i64 %l1, %i33 : i64", "i64", 2**33),
        ("vm.shr.i32.s %i-8, %i1 : i32", "i32", -4),
        ("vm.shr.i64.u %l-1, %i32 : i64", "i64", 2**32 - 1),
        ("vm.trunc.i64.i32 %l4800000000 : i64 -> i32", "i32", 505_032_704),
        ("vm.trunc.i32.i8 %i-1 : i32 -> i32", "i32", 255),
        ("vm.ext.i8.i32.s %i255 : i32 -> i32", "i32", -1),
        ("vm.ext.i32.i64.s %i-1 : i32 -> i64", "i64", -1),
        ("vm.ext.i32.i64.u %i-1 : i32 -> i64", "i64", 2**32 - 1),
        ("vm.cmp.lt.i32.s %i-1, %i1 : i32", "i32", 1),
        ("vm.cmp.lt.i64.u %l-1, %l1 : i64", "i32", 0),
        ("vm.cmp.nz.i64 %l4294967296 : i64", "i32", 1),
        ("vm.select.i64 %i2, %l5, %l6 : i64", "i64", 5),
        ("vm.switch.i32 %i1[%i7, %i8] else %i9 : i32", "i32", 8),
        ("vm.switch.i32 %i2[%i7, %i8] else %i9 : i32", "i32", 9),
    ],
)
def test_integers(expression, type_, expected):
    assert value_of(expression, type_) == expected


@pytest.mark.parametrize(("value", "expected"), [(2.4, 2), (2.5, 3), (-2.75, -3)])
def test_the_vm_rounds_a_float_that_arith_truncates(value, expected):
    before = f"%f = vm.const.f32 {value}"
    assert value_of("vm.cast.f32.si32 %f : f32 -> i32", "i32", before) == expected


def test_a_branch_table():
    body = """
        vm.br_table %n {default: ^end(%i9 : i32), 0: ^end(%i7 : i32), 1: ^end(%i8 : i32)}
      ^end(%r: i32):
        vm.return %r : i32"""
    text = module(body, "i32", "%n: i32")
    assert [returned(text, str(n))[0] for n in (0, 1, 2, -1)] == [7, 8, 9, 9]


def on_view(body):
    return module(
        f"""%buffer = vm.call @hal.buffer_view.buffer(%view) : (!view) -> !buffer
        {body}
        vm.return %view : !view""",
        "!view",
        "%view: !view",
    )


def test_a_narrow_load_is_not_sign_extended():
    body = """
        %e = vm.call @hal.buffer.load(%buffer, %l0, %i1) : (!buffer, i64, i32) -> i32
        vm.call @hal.buffer.store(%e, %buffer, %l4, %i4) : (i32, !buffer, i64, i32) -> ()"""
    assert array(run(on_view(body), "2xi32=-1 0")).tolist() == [-1, 255]


def test_recorded_commands_run_when_they_are_executed():
    body = """
        %device = vm.const.ref.zero : !device
        %none = vm.const.ref.zero : !fence
        %commands = vm.call @hal.command_buffer.create(%device, %i0, %i0, %l-1, %i0)
          : (!device, i32, i32, i64, i32) -> !commands
        vm.call @hal.command_buffer.fill_buffer(%commands, %buffer, %l4, %l4, %i0, %l1, %i2, %l0)
          : (!commands, !buffer, i64, i64, i32, i64, i32, i64) -> ()
        vm.call @hal.command_buffer.copy_buffer(
            %commands, %i0, %i0, %buffer, %l12, %buffer, %l0, %l4, %l0)
          : (!commands, i32, i32, !buffer, i64, !buffer, i64, i64, i64) -> ()
        vm.call @hal.device.queue.execute(%device, %l-1, %none, %none, %commands, %l0)
          : (!device, i64, !fence, !fence, !commands, i64) -> ()"""
    assert array(run(on_view(body), "4xi32=1 2 3 4")).tolist() == [4, 0x10001, 3, 4]


def test_an_unknown_import_that_is_given_memory_blinds_the_trace():
    trace = trace_of(on_view("vm.call @custom.write(%view) : (!view) -> ()"), "4xi32=1")
    assert trace.blind == "the import @custom.write"


def test_a_dropped_reference_cannot_be_used():
    body = """
        vm.discard.refs %buffer : !buffer
        %e = vm.call @hal.buffer.load(%buffer, %l0, %i4) : (!buffer, i64, i32) -> i32"""
    trace = trace_of(on_view(body), "4xi32=1")
    assert len(trace.dangling) == 1
    assert trace.stopped == "vm.call is given a reference that was dropped"
