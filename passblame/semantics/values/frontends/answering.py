"""Answers the questions about front ends."""

from passblame.model.frontends import FindOp, Piece, SplitOps
from passblame.semantics.session import Session


def split_ops(session: Session, question: SplitOps) -> tuple[Piece, ...]:
    from passblame.semantics.values.frontends import splitting  # Few analyses get this far.

    return splitting.split_ops(session, question)


def find_op(session: Session, question: FindOp) -> bool:
    module = session.module(question.path, False)
    return any(
        op.name == question.name and op.location == question.location for op in module.top.walk()
    )
