"""Answers the questions about front ends."""

from passblame.model.frontends import HasOp, LoneOp, SplitOps
from passblame.semantics.session import Session


def split_ops(session: Session, question: SplitOps) -> tuple[LoneOp, ...]:
    from passblame.semantics.values.frontends import splitting  # Few analyses get this far.

    return splitting.split_ops(session, question)


def find_op(session: Session, question: HasOp) -> bool:
    module = session.module(question.path, False)
    return any(
        op.name == question.name and op.location == question.location for op in module.top.walk()
    )
