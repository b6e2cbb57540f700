"""Answers the questions about front ends."""

from passblame.model.frontends import HasOp, LoadFramework, LoneOp, SplitOps
from passblame.semantics.machine import UnsupportedError
from passblame.semantics.session import Session


def split_ops(session: Session, question: SplitOps) -> tuple[LoneOp, ...]:
    from passblame.semantics.values.frontends import splitting  # Few analyses get this far.

    return splitting.split_ops(session, question)


def find_op(session: Session, question: HasOp) -> bool:
    module = session.module(question.path, False)
    return any(
        op.name == question.name and op.location == question.location for op in module.top.walk()
    )


def load_framework(session: Session, question: LoadFramework) -> bool:
    from passblame.semantics.values.frontends.delegating import load

    try:
        for module in question.framework.modules:
            load(question.framework, module)
    except UnsupportedError:
        return False  # The verdict says so, if an op turns out to need it.
    return True
