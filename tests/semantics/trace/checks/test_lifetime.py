import pytest

from passblame.model.checked import Weight
from passblame.model.findings import Kind
from tests.semantics.trace.checks.support import INPUT, assert_clean, checked, only
from tests.semantics.trace.support import commands, copy, fill


def free(buffer, wait, result="%freed", size=32):
    waiting = f"await({wait}) =>" if wait else ""
    return f"""
        {result} = stream.resource.dealloca {waiting} %{buffer} : !r{{%c{size}}}
          => !stream.timepoint"""


def read_tmp(wait):
    return f"""
        %read = stream.cmd.execute await({wait}) =>
            with(%tmp0 as %tmp: !r{{%c32}}, %out0 as %out: !r{{%c32}}) {{
          {copy("tmp", 0, "out", 0)}
        }} => !stream.timepoint"""


CONSTANT = """
    %constant, %loaded = stream.resource.constants
      : !stream.resource<constant>{%c4} = dense<1> : tensor<i32> => !stream.timepoint"""
FAULTS = {
    "a buffer of 32 bytes is used by stream.cmd.copy after it was freed": (
        free("tmp0", "%done") + read_tmp("%freed")
    ),
    "a buffer of 32 bytes is freed twice": free("tmp0", "%done") + free("tmp0", "%freed", "%again"),
    "a buffer of 32 bytes is freed while stream.cmd.fill may still use it": free("tmp0", None),
    "a buffer of 32 bytes is freed and then returned as result 0": free("out0", "%done"),
    "your input 0 is freed": free("in0", "%done", size=16),
    "a constant is freed": CONSTANT
    + free("constant", "%loaded", size=4).replace("!r", "!stream.resource<constant>"),
}


def program(after):
    reads = [name for name in ("%read", "%other") if f"{name} =" in after]
    for name in reads:
        after += f"\n{name}_out = stream.timepoint.await sync {name} => %out0 : !r{{%c32}}"
    return commands(fill("tmp", 0, 32), after=after)


@pytest.mark.parametrize("fault", FAULTS)
def test_faults_are_latent(fault):
    finding, weight = only(checked(program(FAULTS[fault]), INPUT))
    assert (finding.kind, finding.message, weight) == (Kind.LIFETIME, fault, Weight.LATENT)


def test_a_free_waits_for_every_use_and_not_only_the_last():
    other = read_tmp("%done").replace("%read", "%other").replace("%out[%c0]", "%out[%c16]")
    after = read_tmp("%done") + other + free("tmp0", "%other")
    finding, _ = only(checked(program(after), INPUT))
    assert finding.observed == "it is freed while stream.cmd.copy may still use it"


@pytest.mark.parametrize(
    "after",
    [
        read_tmp("%done") + free("tmp0", "%read"),
        "%idle = stream.timepoint.await %done => %tmp0 : !r{%c32}" + free("idle", None),
        """%now = stream.timepoint.immediate => !stream.timepoint
           %both = stream.timepoint.join max(%now, %done) => !stream.timepoint"""
        + free("tmp0", "%both"),
    ],
    ids=["after its last use", "after the host waited", "after a join"],
)
def test_a_buffer_may_be_freed(after):
    results = checked(program(after), INPUT)
    assert_clean(results)
    assert results.checked[Kind.LIFETIME] == 1


def test_an_input_that_the_program_consumes_may_be_freed():
    text = program(free("in0", "%done", size=16)).replace("import %view", "import consume %view")
    assert_clean(checked(text, INPUT))
