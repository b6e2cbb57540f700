"""What a compile failure is about, and which earlier pass made that."""

from collections.abc import Callable
from dataclasses import replace

from passblame.analysis.origins import crashes, directives, limits, ops
from passblame.analysis.origins.inquiry import Account, Inquiry
from passblame.analysis.origins.past import Moment, Past
from passblame.compiler.snapshots import Dumps
from passblame.errors import SetupError
from passblame.model.constructs import OpSeen
from passblame.sandbox.reader import Reader, ReaderError

__all__ = ["Account", "Inquiry", "Moment", "Past", "account_of", "account_of_the_end"]

# The first that knows the construct gives the account. Each asks more of the IR than the next.
_KINDS: tuple[Callable[[Inquiry], Account | None], ...] = (
    ops.invalid_before,
    crashes.last_rewrite,
    limits.over_a_limit,
    ops.cannot_be_lowered,
    ops.missing_symbol,
    ops.made_by_the_pass,
    directives.rejected_annotation,
    ops.rejected_op,
    ops.rejected_function,
)


def account_of(inquiry: Inquiry) -> Account:
    try:
        account = next(filter(None, (kind(inquiry) for kind in _KINDS)), Account())
        return replace(account, written=account.written or _behind_the_kernel(inquiry, account))
    except (ReaderError, SetupError) as error:
        return Account(explanation=(_gave_up(error),))


def account_of_the_end(reader: Reader, dumps: Dumps) -> Account:
    """Of a failure that comes after the last pass."""
    try:
        return ops.left_over(reader, dumps)
    except (ReaderError, SetupError) as error:
        return Account(explanation=(_gave_up(error),))


def _behind_the_kernel(inquiry: Inquiry, account: Account) -> OpSeen | None:
    """Where no one op can be followed back, the kernel that fails still can."""
    functions = (op.holder.function for op in account.ops)
    return inquiry.past.behind_kernel(next(functions, None) or inquiry.step.scope.executable)


def _gave_up(error: Exception) -> str:
    return f"No earlier pass could be looked for: {str(error).rstrip('.')}."
