"""Which op a pass was rewriting when it crashed or got stuck. Such a failure has no trigger."""

from dataclasses import replace

from passblame.analysis.origins.inquiry import Account, Inquiry, stemming_from
from passblame.compiler.snapshots.printed import Printed
from passblame.compiler.snapshots.rerunning import LastRewrite, last_moments
from passblame.model.constructs import ListOps


def last_rewrite(inquiry: Inquiry) -> Account | None:
    if inquiry.is_error:
        return None
    hangs = inquiry.failing.failure.kind == "hang"
    rewrite, replayed = None, Printed()
    if inquiry.replayed.faithful:
        rewrite, replayed = last_moments(inquiry.job, inquiry.replayed, hangs=hangs)
    when = "When a replay was interrupted" if hangs else "At the crash"
    printed = replayed if hangs else inquiry.failing.printed
    account = _from_log(inquiry, rewrite, when) if rewrite else _from_frames(inquiry, printed, when)
    return replace(account, frames=replayed.digest() if hangs else None)


def _from_log(inquiry: Inquiry, rewrite: LastRewrite, when: str) -> Account:
    last = rewrite.ops[0]
    match = next(filter(None, map(inquiry.find, rewrite.ops)), None)
    written = inquiry.past.written_at(*(op.location for op in rewrite.ops), name=last.name)
    pattern = f"the pattern {rewrite.pattern}" if rewrite.pattern else "a pattern"
    op = stemming_from(match.op.title if match else last.name, written)
    return Account(
        ops=[match.op] if match else inquiry.likely_source(last),
        caption="The pass was rewriting this:" if match else "The pass got this:",
        new_op=None if match else last,
        written=written,
        explanation=(f"{when}, {pattern} was at work on {op}.",),
    )


def _from_frames(inquiry: Inquiry, printed: Printed, when: str) -> Account:
    """A backtrace tells the kind of op, and not which one."""
    if printed.rewriting is None:
        return Account()
    pattern, op_class = printed.rewriting
    ops = inquiry.reader.ask(ListOps(inquiry.given, inquiry.step.scope.address, op_class=op_class))
    places = {op.key.location for op in ops}
    written = inquiry.past.written_at(*places) if len(places) == 1 else None
    op = stemming_from(ops[0].title, written) if ops else f"an op of its own making ({op_class})"
    return Account(
        ops=ops,
        caption="The pass was rewriting this op, or another of its kind:",
        written=written,
        explanation=(f"{when}, the pattern {pattern} was at work on {op}.",),
    )
