"""Failures that are about one op: who made it, or whether the reporter wrote it."""

import re
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from passblame.analysis.origins.inquiry import Account, Inquiry, at, stemming_from
from passblame.analysis.origins.past import Moment, Unmade
from passblame.compiler.flags import value_of
from passblame.compiler.phases import CONVERSION, Phase
from passblame.compiler.snapshots.rerunning import succeeds
from passblame.model.constructs import (
    FindCaller,
    FindForerunner,
    FindOp,
    Holder,
    Mention,
    OpKey,
    OpSeen,
    Verify,
)
from passblame.sandbox.reader import Reader

_MOST_CHANGES = 12
_UNDEFINED = re.compile(r"undefined (?:\w+ )?(?:symbol: |reference to `)(\w+)")
_USUAL_ELEMENTS = re.compile(r"i1|i32|f32|!.*")
_TYPES_WIDTH = 160


@dataclass(frozen=True)
class Lineage:
    """One op, followed back through the passes that moved it or changed it."""

    first: OpSeen
    """Its earliest form that was found."""
    maker: Moment | Unmade
    changes: tuple[tuple[Moment, OpSeen, OpSeen], ...]
    """The passes that changed its types or attributes, latest first, with its form on each side."""
    written: OpSeen | None

    @property
    def retyping(self) -> tuple[str, ...]:
        for moment, old, new in self.changes:
            if old.key.types != new.key.types:
                change = f"from {_types(old)} to {_types(new)}"
                return (f"The last pass to change its types is {moment.step.pass_name}: {change}.",)
        return ()


def lineage_of(inquiry: Inquiry, op: OpSeen) -> Lineage:
    reader, until, changes = inquiry.reader, inquiry.past.given, []
    location = op.key.location
    maker: Moment | Unmade = Unmade.UNKNOWN
    for _ in range(_MOST_CHANGES):
        found = inquiry.past.maker(partial(_holder_of, reader, op.key), until)
        old = None
        if isinstance(found, Moment):
            old = reader.ask(FindForerunner(found.previous.snapshot, found.snapshot, op))
        if old is None or isinstance(found, Unmade):
            maker = found
            break
        if replace(old.key, location=op.key.location) != op.key:
            changes.append((found, old, op))
        # Some backends strip the locations, which the op's earlier forms still have.
        op, until, location = old, found.previous, old.key.location or location
    return Lineage(op, maker, tuple(changes), inquiry.written_at(location, op.key.name))


def _holder_of(reader: Reader, key: OpKey, path: Path) -> Holder | None:
    op = reader.ask(FindOp(path, key))
    return op.holder if op else None


def _types(op: OpSeen) -> str:
    types = op.key.types
    return types if len(types) <= _TYPES_WIDTH else f"{types[: _TYPES_WIDTH - 3]}..."


def cannot_be_lowered(inquiry: Inquiry) -> Account | None:
    """An error that gives an op's name inside its sentence objects to that kind of op."""
    if inquiry.subject is None:
        return None
    mention, match = inquiry.subject
    inside = re.compile(rf"(?<!^)(?<!^')\b{re.escape(mention.name)}\b(?!\.|' op )")
    if match is None or not any(inside.search(e.text) for e in inquiry.failing.printed.errors):
        return None
    op, lineage = match.op, lineage_of(inquiry, match.op)
    account = _account(op, lineage, "cannot lower it")
    if lineage.maker is not Unmade.IN_THE_INPUT:
        return replace(account, explanation=(*account.explanation, *_old_elements(op, lineage)))
    if lineage.first.elements != op.elements:
        return account  # It may be fine with the types that the reporter gave it.
    targetless = inquiry.step.phase in (CONVERSION, Phase.PIPELINE)
    lacking = "IREE does not support it in this form" if targetless else None
    return replace(
        account, lead=f"{account.lead}, and {lacking or 'this target does not support it'}"
    )


def _old_elements(op: OpSeen, lineage: Lineage) -> tuple[str, ...]:
    """The trouble with an everyday op is often a type that no pass chose."""
    written = lineage.written
    shared = [name for name in op.elements if written and name in written.elements]
    unusual = [name for name in shared if not _USUAL_ELEMENTS.fullmatch(name)]
    return (f"Its element type {unusual[0]} is that of your own op.",) if unusual else ()


def rejected_op(inquiry: Inquiry) -> Account | None:
    """The error finds fault with an op, and any pass that changed the op may have caused that."""
    if inquiry.subject is None or (match := inquiry.subject[1]) is None:
        return None
    lineage = lineage_of(inquiry, match.op)
    account = _account(match.op, lineage, "")
    if not inquiry.replayed.faithful:
        doubt = "The failing pass may also have broken the op itself: its replay could not tell."
    elif lineage.changes and lineage.maker is not Unmade.IN_THE_INPUT:
        names = dict.fromkeys(moment.step.pass_name for moment, _, _ in lineage.changes[::-1])
        doubt = f"It was changed by {', '.join(names)}, so no one pass made what is rejected."
    else:
        return account
    if account.maker:
        doubt = f"The op was created by {account.maker.step.pass_name}. {doubt}"
    return Account(ops=account.ops, written=account.written, explanation=(doubt,))


def _account(op: OpSeen, lineage: Lineage, ending: str) -> Account:
    account = Account(ops=[op], written=lineage.written, explanation=lineage.retyping)
    if lineage.maker is Unmade.IN_THE_INPUT:
        return replace(account, lead=f"{at(lineage.first)} is in your input", ending=ending)
    if lineage.maker is Unmade.UNKNOWN:
        lost = "The op could not be followed back to the pass that made it."
        return replace(account, explanation=(*account.explanation, lost))
    return replace(
        account,
        maker=lineage.maker,
        made=f"{op.title} : {_types(lineage.first)}",
        lead=f"creates {op.title}{stemming_from(lineage.written)}",
        ending=ending,
    )


def made_by_the_pass(inquiry: Inquiry) -> Account | None:
    """The failing pass wrote the op, or broke it. Then no earlier pass is a trigger."""
    if inquiry.subject is None:
        return None
    mention, match = inquiry.subject
    replayed = inquiry.replayed
    invalid = replayed.faithful and succeeds(inquiry.job, replayed, "--verify-each=false")
    if match and match.same_types and not invalid:
        return None
    if invalid:
        said = "The IR is valid before this pass, and the verifier refuses what the pass leaves."
    else:
        said = f"The IR that the pass got has no such {mention.name}: the pass made it itself."
    ops = [match.op] if match else _likely_sources(inquiry, mention)
    return Account(
        ops=ops,
        caption="The pass got this:",
        new_op=mention,
        written=inquiry.written_at(mention.location, mention.name),
        ending="leaves invalid IR" if invalid else "",
        explanation=(said,),
    )


def _likely_sources(inquiry: Inquiry, mention: Mention) -> list[OpSeen]:
    """Ops that the notes point at, or else those at the same place that have the most in common."""
    noted = (inquiry.find(other) for other in inquiry.failing.printed.errors[0].mentions)
    if users := [match.op for match in noted if match and not match.op.holds_code]:
        return users
    words = _words(mention.text)
    ops = inquiry.ops_at(mention.location)
    return sorted(ops, key=lambda op: -len(words & _words(f"{op.key.name} {op.key.types}")))[:1]


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text))


def missing_symbol(inquiry: Inquiry) -> Account | None:
    """The linker names a function that some op was lowered to."""
    undefined = _UNDEFINED.search("\n".join(inquiry.failing.printed.words))
    if undefined is None:
        return None
    symbol = undefined[1]
    op = inquiry.reader.ask(FindCaller(inquiry.given, inquiry.step.scope.address, symbol))
    if op is None:
        return Account(explanation=(f"No op names {symbol}, so LLVM added the call to it.",))
    written = inquiry.written_at(op.key.location)
    subject = f"Your {at(written)}" if written else at(op)
    return Account(
        ops=[op],
        caption=f"This becomes the call to {symbol}:",
        written=written,
        lead=f"{subject} becomes a call to {symbol}, which the libraries of this target lack",
    )


def invalid_before(inquiry: Inquiry) -> Account | None:
    """Without the verifier, or beyond the op that it checks, invalid IR can outlast its writer."""
    reader = inquiry.reader
    problem = reader.ask(Verify(inquiry.given))
    if problem is None:
        return None
    unverified = value_of(inquiry.job.flags, "verify") in ("false", "0")
    reported = any(error.text in problem for error in inquiry.failing.printed.errors)
    # The printer and the parser disagree now and then, which is no fault of a pass.
    if not (reported or (unverified and "' op " in problem)):
        return None
    maker = inquiry.past.maker(lambda path: Holder() if reader.ask(Verify(path)) else None)
    said = (f"The IR does not verify before the failing pass starts: {problem}",)
    if not isinstance(maker, Moment):
        return Account(explanation=said)
    made = "IR that does not verify"
    return Account(maker=maker, made=made, lead=f"leaves {made}", explanation=said)
