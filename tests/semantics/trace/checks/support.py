"""Runs the checks on snippets of IR."""

import re

from passblame.semantics.trace.checks import run_checks
from passblame.semantics.trace.checks.context import Context, Results
from tests.semantics.trace.support import trace_of

INPUT = "4xi32=1 2 3 4"


def checked(text, *inputs, source=None, baseline=None, **options):
    """The results of every check. `source` and `baseline` are earlier forms of the program."""
    trace, source, baseline = (t and trace_of(t, *inputs) for t in (text, source, baseline))
    context = Context(trace, Results(), source, baseline, **options)
    run_checks(context)
    return context.results


def only(results, kind=None):
    """The one finding, of `kind` if that is given, with its weight."""
    (weighed,) = (w for w in results.findings if kind in (None, w.finding.kind))
    message = weighed.finding.message
    assert len(message) <= 130 and not re.search(r";|\.( |$)", message), message
    return weighed.finding, weighed.weight


def assert_clean(results):
    said = [*(weighed.finding.message for weighed in results.findings), *results.reasons]
    assert not said, said
    assert results.checked.total() > 0


def assert_unsure(results):
    assert not results.findings, results.findings[0].finding.message
    assert results.reasons
