from functools import partial
from itertools import islice

from hypothesis import given
from hypothesis import strategies as st

from passblame.search.shrinking import Shrinking, chunks, shrink


def dropping(items):
    for some in chunks(sorted(items)):
        yield Shrinking(some, "dropping", partial(items.difference, some))


@given(st.sets(st.integers(0, 40)), st.sets(st.integers(0, 40)), st.integers(1, 4))
def test_only_what_is_needed_stays_however_far_it_reads_ahead(needed, others, ahead):
    def first_kept(steps):
        while batch := list(islice(steps, ahead)):
            for step in batch:
                if needed <= (result := step.make()):
                    return step, result
        return None

    assert shrink(frozenset(needed | others), [dropping], first_kept) == needed


def test_one_item_among_many_takes_few_tries():
    tries = []

    def first_kept(steps):
        for step in steps:
            tries.append(step)
            if 700 in (result := step.make()):
                return step, result
        return None

    assert shrink(frozenset(range(1000)), [dropping], first_kept) == {700}
    assert len(tries) < 40
