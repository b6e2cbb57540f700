import pytest

from passblame.semantics.ir import Module
from passblame.semantics.trace import machine
from passblame.semantics.trace.events import Gap
from passblame.semantics.trace.program import EntryCall, evaluate
from passblame.semantics.trace.values import UnknownValue
from tests.semantics.trace.support import array, elementwise, function, returned, run, trace_of

EXTERNAL = "util.func private @external() -> index"
PROGRAMS = {
    "scf.for": """
        %r = scf.for %i = %c1 to %n step %c2 iter_args(%sum = %c0) -> index {
          %next = arith.addi %sum, %i : index
          scf.yield %next : index
        }
        util.return %r : index""",
    "scf.while": """
        %r = scf.while (%x = %c1) : (index) -> index {
          %more = arith.cmpi slt, %x, %n : index
          scf.condition(%more) %x : index
        } do {
        ^bb0(%y: index):
          %next = arith.muli %y, %c2 : index
          scf.yield %next : index
        }
        util.return %r : index""",
    "scf.if": """
        %small = arith.cmpi slt, %n, %c3 : index
        %r = scf.if %small -> index { scf.yield %c10 : index } else { scf.yield %c20 : index }
        util.return %r : index""",
    "scf.index_switch": """
        %r = scf.index_switch %n -> index
        case 5 { scf.yield %c10 : index }
        case 2 { scf.yield %c20 : index }
        default { scf.yield %c30 : index }
        util.return %r : index""",
    "cf.switch": """
        %flag = arith.index_cast %n : index to i32
        cf.switch %flag : i32, [
          default: ^end(%c30 : index), 5: ^end(%c10 : index), -2: ^end(%c20 : index)
        ]
      ^end(%r: index):
        util.return %r : index""",
    "cf.cond_br": """
        cf.br ^loop(%c0, %c10, %c20 : index, index, index)
      ^loop(%i: index, %a: index, %b: index):
        %next = arith.addi %i, %c1 : index
        %more = arith.cmpi slt, %i, %n : index
        cf.cond_br %more, ^loop(%next, %b, %a : index, index, index), ^end
      ^end:
        util.return %a : index""",
}


@pytest.mark.parametrize(
    ("op", "cases"),
    [
        ("scf.for", {-3: 0, 1: 0, 6: 9}),
        ("scf.while", {0: 1, 9: 16}),
        ("scf.if", {2: 10, 3: 20}),
        ("scf.index_switch", {5: 10, 2: 20, 0: 30}),
        ("cf.switch", {5: 10, -2: 20, 0: 30}),
        ("cf.cond_br", {2: 10, 3: 20}),
    ],
)
def test_control_flow(op, cases):
    text = function(PROGRAMS[op], "%n: index")
    assert {n: returned(text, str(n))[0] for n in cases} == cases


@pytest.mark.parametrize("op", PROGRAMS)
def test_control_flow_on_an_unknown_value_stops_and_says_why(op):
    text = function("%n = util.call @external() : () -> index" + PROGRAMS[op], before=EXTERNAL)
    assert trace_of(text).stopped == f"{op} depends on the external function @external"


@pytest.mark.parametrize("op", ["scf.for", "cf.cond_br"])
def test_a_long_loop_runs_out_of_steps(op, monkeypatch):
    monkeypatch.setattr(machine, "STEP_BUDGET", 100)
    trace = trace_of(function(PROGRAMS[op], "%n: index"), "1000000")
    assert trace.out_of_steps
    assert trace.stopped == "a loop used up the budget of 100 steps"


def test_endless_recursion_stops(monkeypatch):
    monkeypatch.setattr("passblame.semantics.machine._MAX_CALL_DEPTH", 10)
    trace = trace_of(function("util.call @main() : () -> ()"))
    assert trace.stopped == "calls nest more than 10 deep"


def test_a_call_leaves_the_callers_values_alone():
    factorial = """
    util.func private @factorial(%n: index) -> index {
      %one = arith.constant 1 : index
      %done = arith.cmpi sle, %n, %one : index
      %r = scf.if %done -> index { scf.yield %one : index } else {
        %m = arith.subi %n, %one : index
        %rest = util.call @factorial(%m) : (index) -> index
        %product = arith.muli %n, %rest : index
        scf.yield %product : index
      }
      util.return %r : index
    }"""
    body = "%r = util.call @factorial(%c5) : (index) -> index\nutil.return %r : index"
    assert returned(function(body, before=factorial)) == [120]


def test_initializers_run_once_and_calls_share_the_globals():
    setup = """
    util.global private mutable @size = 2 : index
    util.initializer {
      %size = util.global.load @size : index
      %more = arith.addi %size, %size : index
      util.global.store %more, @size : index
      util.return
    }"""
    body = """
        %size = util.global.load @size : index
        %more = arith.addi %size, %c1 : index
        %address = util.global.address @size : !util.ptr<index>
        util.global.store.indirect %more, %address : index -> !util.ptr<index>
        %r = tensor.empty(%size) : tensor<?xi32>
        util.return %r : tensor<?xi32>"""
    traces = evaluate(Module(function(body, before=setup)), [EntryCall("main", ())] * 2)
    assert [trace.outputs["result 0"].shape for trace in traces] == [(4,), (5,)]


def test_lists():
    body = """
        %list = util.list.create : !util.list<index>
        util.list.resize %list, %c3 : !util.list<index>
        util.list.set %list[%c2], %c7 : !util.list<index>
        %size = util.list.size %list : !util.list<index>
        %item = util.list.get %list[%c2] : !util.list<index>
        util.return %size, %item : index, index"""
    assert returned(function(body)) == [3, 7]


def test_an_unknown_value_carries_its_cause_to_the_result():
    body = """
        %n = util.call @external() : () -> index
        %m = arith.addi %n, %c1 : index
        %r = tensor.empty(%m) : tensor<?xi32>
        util.return %r : tensor<?xi32>"""
    result = trace_of(function(body, before=EXTERNAL)).outputs["result 0"]
    assert isinstance(result, Gap)
    assert result.reason == "the external function @external"


def test_an_unknown_value_that_is_not_selected_does_no_harm():
    body = """
        %n = util.call @external() : () -> index
        %a = arith.select %c1_i1, %c3, %n : index
        %b = arith.select %c0_i1, %c3, %n : index
        util.return %a, %b : index, index"""
    expected = [3, UnknownValue("the external function @external")]
    assert returned(function(body, before=EXTERNAL)) == expected


def test_an_unknown_op_that_may_write_memory_blinds_the_trace():
    declaration = "util.func private @write(!hal.buffer_view)"
    body = "util.call @write(%view) : (!hal.buffer_view) -> ()"
    trace = trace_of(function(body, "%view: !hal.buffer_view", declaration), "4xi32=1")
    assert trace.blind == "the external function @write"
    assert [gap.reason for gap in trace.gaps] == [trace.blind]


def test_an_unknown_branch_that_does_more_than_compute_is_not_passed_over():
    body = """
        %n = util.call @external() : () -> index
        %unknown = arith.index_cast %n : index to i1
        %r = scf.if %unknown -> tensor<4xi32> {
          util.global.store %x, @state : tensor<4xi32>
          scf.yield %x : tensor<4xi32>
        } else {
          scf.yield %x : tensor<4xi32>
        }"""
    before = f"{EXTERNAL}\nutil.global private mutable @state : tensor<4xi32>"
    trace = trace_of(function(body, "%x: tensor<4xi32>", before), "4xi32=1")
    assert trace.stopped or trace.gaps


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ([], "@main takes 1 input, not 0"),
        (["5xi32=1"], "input 0 is 5xi32, and the program expects tensor<4xi32>"),
        (["4xf32=1"], "input 0 is 4xf32, and the program expects tensor<4xi32>"),
        (["4x1xi32=1"], "input 0 is 4x1xi32, and the program expects tensor<4xi32>"),
        (["3"], "input 0 is the scalar 3, and the program expects tensor<4xi32>"),
    ],
)
def test_inputs_that_do_not_fit_are_refused(inputs, message):
    trace = trace_of(function("", "%x: tensor<4xi32>"), *inputs)
    assert [refusal.reason for refusal in trace.refusals] == [trace.stopped] == [message]


def test_a_failed_assertion_is_a_refusal():
    trace = run(function('cf.assert %c0_i1, "dims differ"\ncf.assert %c1_i1, "fine"'))
    (refusal,) = trace.refusals
    assert refusal.reason == f"the assertion at {refusal.op.location} fails: dims differ"


def reading_back(size):
    tensor = f"tensor<{size}xi32>"
    body = f"""
        {elementwise("%y", "%x", tensor, "arith.muli %e, %e : i32")}
        %a = tensor.extract %y[%c0] : {tensor}
        %b = tensor.extract %y[%c1] : {tensor}
        %again = tensor.extract %y[%c0] : {tensor}
        %r = tensor.from_elements %a, %b, %again : tensor<3xi32>
        util.return %r : tensor<3xi32>"""
    return function(body, f"%x: {tensor}"), f"{size}xi32=3"


def test_a_readback_of_a_small_result_is_worked_out():
    trace = run(*reading_back(4))
    assert (array(trace).tolist(), trace.assumed) == ([9, 9, 9], [])


def test_a_readback_of_a_large_result_is_assumed_once_for_each_element():
    trace = run(*reading_back(4097))
    assert (array(trace).tolist(), len(trace.assumed)) == ([1, 1, 1], 2)


def test_a_loop_on_assumed_data_runs_twice():
    tensor = "tensor<4097xi32>"
    body = f"""
        %last, %turns = scf.while (%t = %x, %n = %c0) : ({tensor}, index) -> ({tensor}, index) {{
          {elementwise("%y", "%t", tensor, "arith.muli %e, %e : i32")}
          %element = tensor.extract %y[%c0] : {tensor}
          %more = arith.cmpi ne, %element, %c0_i32 : i32
          scf.condition(%more) %y, %n : {tensor}, index
        }} do {{
        ^bb0(%u: {tensor}, %m: index):
          %next = arith.addi %m, %c1 : index
          scf.yield %u, %next : {tensor}, index
        }}
        %r = tensor.empty(%turns) : tensor<?xi32>
        util.return %r : tensor<?xi32>"""
    trace = run(function(body, f"%x: {tensor}"), "4097xi32=3")
    assert trace.outputs["result 0"].shape == (2,)
    assert [answer.value for answer in trace.answers] == [1, 1, 0]


@pytest.mark.parametrize("op", ["scf.for", "cf.cond_br"])
def test_a_loop_is_followed_for_as_many_trips_as_the_job_allows(op):
    text = function(PROGRAMS[op], "%n: index")
    trace = trace_of(text, "1000000", most_trips=7)
    assert (trace.out_of_steps, trace.trips) == (True, 7)
    assert trace_of(text, "5", most_trips=7).stopped is None
