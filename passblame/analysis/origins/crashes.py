"""Which op a pass was rewriting when it crashed or got stuck. Such a failure has no trigger."""

from passblame.analysis.origins.inquiry import Account, Inquiry, stemming_from
from passblame.compiler.snapshots.rerunning import last_moments


def last_rewrite(inquiry: Inquiry) -> Account | None:
    if inquiry.is_error:
        return None
    if not inquiry.replayed.faithful:
        return Account()
    hangs = inquiry.failing.failure.kind == "hang"
    rewrite, printed = last_moments(inquiry.job, inquiry.replayed, hangs=hangs)
    frames = printed.digest() if hangs else None
    if rewrite is None:
        return Account(frames=frames)
    last = rewrite.ops[0]
    match = next(filter(None, map(inquiry.find, rewrite.ops)), None)
    location = next(filter(None, (op.location for op in rewrite.ops)), None)
    written = inquiry.written_at(location, last.name)
    pattern = f"the pattern {rewrite.pattern}" if rewrite.pattern else "a pattern"
    when = "When a replay was interrupted" if hangs else "When a replay crashed"
    op = match.op.title if match else last.name
    return Account(
        ops=[match.op] if match else inquiry.ops_at(location)[-1:],
        caption="The pass was rewriting this:" if match else "The pass got this:",
        new_op=None if match else last,
        written=written,
        explanation=(f"{when}, {pattern} was at work on {op}{stemming_from(written)}.",),
        frames=frames,
    )
