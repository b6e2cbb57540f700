import pytest

from passblame.model.checked import Weight
from passblame.model.findings import Kind
from tests.semantics.trace.checks.support import INPUT, assert_clean, checked, only
from tests.semantics.trace.support import commands, copy, dispatch, fill, kernel


def results_of(body, after=""):
    return checked(commands(body, kernel("k"), after), INPUT)


def concurrent(*parts):
    return f"\nstream.cmd.concurrent {{ {''.join(parts)} }}"


CONFLICTS = {
    "two writes": (fill("out", 0, 16), fill("out", 12, 16), 4),
    "write, then read": (fill("tmp", 8, 16), dispatch("k", "tmp", 0, "out", 0), 8),
    "read, then write": (copy("tmp", 0, "out", 0), dispatch("k", "in", 0, "tmp", 0), 16),
}


@pytest.mark.parametrize("case", CONFLICTS)
def test_concurrent_commands_that_share_bytes(case):
    first, second, shared = CONFLICTS[case]
    finding, weight = only(results_of(concurrent(first, second)))
    assert (finding.kind, weight) == (Kind.BINDING_CONTENTS, Weight.FIRM)
    assert (finding.expected, finding.observed) == (0, shared)


@pytest.mark.parametrize("case", CONFLICTS)
def test_the_same_commands_in_order(case):
    first, second, _ = CONFLICTS[case]
    assert_clean(results_of(first + second))
    assert_clean(results_of(concurrent(first) + concurrent(second)))
    assert_clean(results_of(concurrent(f"stream.cmd.serial {{ {first}{second} }}")))


def test_concurrent_commands_may_share_what_they_read():
    assert_clean(results_of(concurrent(copy("in", 0, "out", 0), dispatch("k", "in", 0, "out", 16))))


def test_bindings_may_overlap_where_the_kernels_accesses_do_not():
    whole = dispatch("k", "in", 0, "out", 0, lengths=(16, 32))
    assert_clean(results_of(concurrent(whole, fill("out", 16, 16))))


def test_a_dispatch_that_writes_over_its_own_input_is_suspect():
    finding, weight = only(results_of(dispatch("k", "out", 0, "out", 4)))
    assert (finding.observed, weight) == (12, Weight.SUSPECT)


def submitted_later(wait):
    later = f"""%later = stream.cmd.execute {wait} with(%out0 as %out: !r{{%c32}}) {{
        {fill("out", 8, 16)}
    }} => !stream.timepoint
    %waited = stream.timepoint.await sync %later => %out0 : !r{{%c32}}"""
    return results_of(fill("out", 0, 16), later)


def test_submissions_with_no_wait_between_them_are_latent():
    finding, weight = only(submitted_later(""))
    assert (finding.observed, weight) == (8, Weight.LATENT)
    assert_clean(submitted_later("await(%done) =>"))


WAIT = "%ready = stream.timepoint.await %done => %out0 : !r{%c32}"


def returned(instead, parameters=""):
    text = commands(fill("out", 0, 16), kernel("k"))
    assert WAIT in text
    text = text.replace(WAIT, instead).replace("export %ready", "export %out0")
    return checked(
        text.replace("%view: !hal.buffer_view", f"%view: !hal.buffer_view{parameters}"), INPUT
    )


@pytest.mark.parametrize("instead", ["", WAIT], ids=["no wait", "an unused one"])
def test_a_result_that_nothing_waits_for(instead):
    finding, weight = only(returned(instead))
    assert (finding.rule, weight) == ("result-not-awaited", Weight.FIRM)
    assert finding.message == "result 0 is returned while stream.cmd.fill may still be writing it"


def test_a_wait_for_a_later_submission_alone_is_latent():
    later = f"""%later = stream.cmd.execute with(%tmp0 as %tmp: !r{{%c32}}) {{
        {fill("tmp", 0, 16)}
    }} => !stream.timepoint
    {WAIT.replace("%done", "sync %later")}"""
    finding, weight = only(returned(later))
    assert (finding.rule, weight) == ("result-not-awaited", Weight.LATENT)


def test_an_asynchronous_function_leaves_the_wait_to_its_caller():
    fences = ", %wait: !hal.fence, %signal: !hal.fence"
    assert_clean(
        returned("stream.timepoint.chain_external %done => (%signal : !hal.fence)", fences)
    )
    assert only(returned("", fences))[0].rule == "result-not-awaited"
