import pytest

from tests.semantics.trace.support import array, function, returned, run, trace_of

INPUT = "4xi32=1 2 3 4"
QUEUE = "<%device : !hal.device> affinity(%c-1_i64) wait(%none) signal(%fence)"
RECORD = """
    %commands = hal.command_buffer.create device(%device : !hal.device) mode("None")
      categories("Transfer") affinity(%c-1_i64) bindings(%c2) : !hal.command_buffer"""
INTO = "<%commands : !hal.command_buffer>"


def program(body):
    """`body` writes the 16 bytes of `%out`, which start as zeros, from the input `%in`."""
    return function(
        f"""
        %device = hal.devices.get %c0 : !hal.device
        %none = util.null : !hal.fence
        %fence = hal.fence.create device(%device : !hal.device) flags("None") : !hal.fence
        %in = hal.buffer_view.buffer<%view : !hal.buffer_view> : !hal.buffer
        %out = hal.device.queue.alloca{QUEUE} pool(%c0_i64) type(%c0_i32) usage(%c0_i32)
          flags("None") : !hal.buffer{{%c16}}
        hal.device.queue.fill{QUEUE} target(%out : !hal.buffer)[%c0] length(%c16)
          pattern(%c0_i8 : i8) flags("None")
        {body}
        %i32 = hal.element_type<i32> : i32
        %result = hal.buffer_view.create buffer(%out : !hal.buffer)[%c0, %c16] shape([%c4])
          type(%i32) encoding(%c1_i32) : !hal.buffer_view
        util.return %result : !hal.buffer_view""",
        "%view: !hal.buffer_view",
    )


def through_table(slot):
    return f"""{RECORD}
        hal.command_buffer.copy_buffer{INTO} source(%c{slot} : index)[%c4] target(%c0 : index)[%c0]
          length(%c4) flags("None")
        hal.device.queue.execute.indirect{QUEUE} commands(%commands) bindings([
          (%out : !hal.buffer)[%c4, %c12], (%in : !hal.buffer)[%c8, %c8]
        ]) flags("None")"""


FILL = f"""{RECORD}
    hal.command_buffer.fill_buffer{INTO} target(%out : !hal.buffer)[%c4, %c8]
      pattern(%c7_i32 : i32) flags("None")"""
OPS = {
    "queue.copy": (
        f"""hal.device.queue.copy{QUEUE} source(%in : !hal.buffer)[%c8]
            target(%out : !hal.buffer)[%c4] length(%c8) flags("None")""",
        [0, 3, 4, 0],
    ),
    "queue.update": (
        f"""%data = util.buffer.constant : !util.buffer = dense<[5, 6]> : tensor<2xi32>
            hal.device.queue.update{QUEUE} source(%data : !util.buffer)[%c4]
            target(%out : !hal.buffer)[%c8] length(%c4) flags("None")""",
        [0, 0, 6, 0],
    ),
    "subspan, load and store": (
        """%tail = hal.buffer.subspan<%in : !hal.buffer>[%c8, %c8] : !hal.buffer
           %e = hal.buffer.load<%tail : !hal.buffer>[%c4] : i32
           hal.buffer.store<%out : !hal.buffer>[%c4] value(%e : i32)""",
        [0, 4, 0, 0],
    ),
    "recorded and not executed": (FILL, [0, 0, 0, 0]),
    "recorded and executed": (
        f'{FILL}\nhal.device.queue.execute{QUEUE} commands(%commands) flags("None")',
        [0, 7, 7, 0],
    ),
    "a binding table": (through_table(1), [0, 4, 0, 0]),
}


@pytest.mark.parametrize("op", OPS)
def test_data_moves(op):
    body, expected = OPS[op]
    assert array(run(program(body), INPUT)).tolist() == expected


def test_a_slot_outside_the_binding_table_stops_the_program():
    trace = trace_of(program(through_table(2)), INPUT)
    assert trace.stopped == "the source of a copy names slot 2, which the binding table lacks"


def test_a_buffer_view_has_the_shape_of_the_input():
    body = """
        %rank = hal.buffer_view.rank<%view : !hal.buffer_view> : index
        %dim = hal.buffer_view.dim<%view : !hal.buffer_view>[1] : index
        %buffer = hal.buffer_view.buffer<%view : !hal.buffer_view> : !hal.buffer
        %length = hal.buffer.length<%buffer : !hal.buffer> : index
        util.return %rank, %dim, %length : index, index, index"""
    assert returned(function(body, "%view: !hal.buffer_view"), "3x5xf16=1") == [2, 5, 30]


@pytest.mark.parametrize(
    ("value", "refused"), [("3x4xi32=1", False), ("3x5xi32=1", True), ("3x4xi8=1", True)]
)
def test_an_import_refuses_another_shape_or_element(value, refused):
    body = """
        %n = hal.buffer_view.dim<%view : !hal.buffer_view>[0] : index
        %x = hal.tensor.import %view : !hal.buffer_view -> tensor<?x4xi32>{%n}"""
    assert len(trace_of(function(body, "%view: !hal.buffer_view"), value).refusals) == refused


def test_an_import_may_start_at_an_offset():
    body = """
        %x = hal.tensor.import %buffer offset(%c8) : !hal.buffer -> tensor<2xi32>
        %r = hal.tensor.export %x : tensor<2xi32> -> !hal.buffer_view
        util.return %r : !hal.buffer_view"""
    assert array(run(function(body, "%buffer: !hal.buffer"), f"&{INPUT}")).tolist() == [3, 4]
