"""Failures that are about one op: who made it, or whether the reporter wrote it."""

import re
from dataclasses import replace

from passblame.analysis.origins.inquiry import Account, Inquiry, at, stemming_from
from passblame.analysis.origins.lineage import Lineage, lineage_of, types_of
from passblame.analysis.origins.past import Moment, Past, Unmade
from passblame.compiler.flags import is_on
from passblame.compiler.phases import CONVERSION, LAST, Phase
from passblame.compiler.snapshots import Dumps
from passblame.compiler.snapshots.printed import read_printed
from passblame.compiler.snapshots.rerunning import succeeds
from passblame.model.constructs import (
    FindCaller,
    FindMention,
    Holder,
    Mention,
    OpSeen,
    Verify,
)
from passblame.sandbox.reader import Reader

_UNDEFINED = re.compile(
    r"(?:undefined (?:\w+ )?(?:symbol: |reference to `)|unresolved external function ')(\w+)"
)
_USUAL_ELEMENTS = re.compile(r"i1|i32|f32|!.*")
_STATIC_SHAPE = re.compile(r"tensor<(\d+(?:x\d+)*)x[a-z]")
_TORCH = re.compile(r"tensor<\[([\d,]+)\]")
_ABOUT_SHAPES = re.compile(r"\b(shapes?|dimensions?|sizes?)\b")
# Nearly any pass makes constants, and every kernel has an interface.
_EVERYWHERE = re.compile(r".*\.constant|hal\.interface\..*")


def cannot_be_lowered(inquiry: Inquiry) -> Account | None:
    """For an error that names a kind of op in its text, such as "failed to legalize"."""
    if inquiry.subject is None:
        return None
    mention, match = inquiry.subject
    inside = re.compile(rf"(?<!^)(?<!^')\b{re.escape(mention.name)}\b(?!\.|' op )")
    if match is None or not any(inside.search(e.text) for e in inquiry.failing.printed.errors):
        return None
    op, lineage = match.op, _lineage(inquiry, match.op)
    account = _account(op, lineage, "cannot lower it")
    if lineage.maker is not Unmade.IN_THE_INPUT:
        return replace(account, explanation=(*account.explanation, *_old_elements(inquiry, op)))
    if lineage.first.elements != op.elements:
        return account  # It may be fine with the types that the reporter gave it.
    if inquiry.step.phase in (CONVERSION, Phase.PIPELINE):
        lacking = "IREE does not support it in this form"
    elif inquiry.evaluates_constants:
        lacking = "the CPU backend that evaluates constants at compile time does not support it"
    elif op.holder.executable:
        lacking = "this target does not support it"
    else:
        lacking = "this target does not support it outside a kernel"
    remedy = f"Write your module without {op.title}, or ask IREE to support it."
    return replace(account, ending=f"cannot lower it: {lacking}", remedy=remedy)


def _lineage(inquiry: Inquiry, op: OpSeen) -> Lineage:
    lineage = lineage_of(inquiry.past, op)
    written = lineage.written or inquiry.past.written_at(inquiry.error_location)
    return replace(lineage, written=written or inquiry.past.behind_kernel(op.holder.function))


def _old_elements(inquiry: Inquiry, op: OpSeen) -> tuple[str, ...]:
    """Says so if the op has an unusual element type that comes from the reporter's module."""
    source = inquiry.past.source.read_text(errors="replace")
    unusual = (name for name in op.elements if not _USUAL_ELEMENTS.fullmatch(name))
    own = [name for name in unusual if re.search(rf"[<x,]{re.escape(name)}[>,]", source)]
    return (f"Its element type {own[0]} comes from your input.",) if own else ()


def rejected_op(inquiry: Inquiry) -> Account | None:
    """For an error about one op. Its maker is the trigger only if no later pass changed it."""
    if inquiry.subject is None or (match := inquiry.subject[1]) is None:
        return None
    lineage = _lineage(inquiry, match.op)
    account = _account(match.op, lineage, "")
    if not inquiry.replayed.faithful:
        doubt = "The failing pass may also have broken the op itself: its replay could not tell."
    elif lineage.changes and lineage.maker is not Unmade.IN_THE_INPUT:
        names = dict.fromkeys(moment.step.pass_name for moment, _, _ in lineage.changes[::-1])
        doubt = f"The op was changed by {', '.join(names)}, so no one pass is to blame for it."
    else:
        return account
    if account.maker:
        doubt = f"The error is about an op that {account.maker.step.pass_name} created. {doubt}"
    return Account(ops=account.ops, written=account.written, explanation=(doubt,))


def _account(op: OpSeen, lineage: Lineage, ending: str) -> Account:
    account = Account(ops=[op], written=lineage.written, explanation=lineage.retyping)
    if lineage.maker is Unmade.IN_THE_INPUT:
        return replace(account, lead=f"{at(lineage.first)} is in your input", ending=ending)
    if lineage.maker is Unmade.UNKNOWN:
        lost = "The op could not be followed back to the pass that made it."
        return replace(account, explanation=(*account.explanation, lost))
    if _EVERYWHERE.fullmatch(op.key.name):
        common = (
            f"The op is {op.title} : {types_of(op)}, from {lineage.maker.step.pass_name}. "
            "Such ops are everywhere, so the trouble is its type or its value, and not its maker."
        )
        return replace(account, explanation=(common, *account.explanation))
    return replace(
        account,
        maker=lineage.maker,
        made=f"{op.title} : {types_of(lineage.first)}",
        lead=f"creates {stemming_from(op.title, lineage.written)}",
        brief=f"creates {op.title}",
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
    others = (one for one in inquiry.failing.printed.errors[0].mentions if one != mention)
    noted = filter(None, map(inquiry.find, others))
    ops = [one.op for one in noted if not one.op.holds_code] or inquiry.likely_source(mention)
    return Account(
        ops=ops,
        caption="The pass got this:",
        new_op=mention,
        written=inquiry.past.written_at(mention.location, name=mention.name),
        lead=_own_shapes(inquiry, mention) if invalid else "",
        ending="leaves invalid IR" if invalid else "",
        explanation=(said,),
    )


def _own_shapes(inquiry: Inquiry, invalid: Mention) -> str:
    """Says so if the clashing shapes of an invalid op are all the reporter's own.

    A front end's op, or a cast, can hide such a clash from the verifier at first.
    """
    shapes = list(dict.fromkeys(_STATIC_SHAPE.findall(invalid.signature or "")))
    if len(shapes) < 2 or not _ABOUT_SHAPES.search(inquiry.failing.printed.errors[0].text):
        return ""
    source = inquiry.past.source.read_text(errors="replace")
    own = {*_STATIC_SHAPE.findall(source), *(s.replace(",", "x") for s in _TORCH.findall(source))}
    if not own.issuperset(shapes):
        return ""
    listed = f"{', '.join(shapes[:-1])} and {shapes[-1]}"
    return f"The mistake may be in your input, which gives the op its shapes {listed}"


def missing_symbol(inquiry: Inquiry) -> Account | None:
    """The linker names a function that some op was lowered to."""
    printed = inquiry.failing.printed
    undefined = _UNDEFINED.search("\n".join([*printed.words, *(e.text for e in printed.errors)]))
    if undefined is None:
        return None
    symbol = undefined[1]
    op = inquiry.reader.ask(FindCaller(inquiry.given, inquiry.step.scope.address, symbol))
    if op is None:
        return Account(explanation=(f"No op names {symbol}, so LLVM added the call to it.",))
    written = inquiry.past.written_at(op.key.location, op.holder.location)
    calls = f"Your {at(written)} becomes a call to" if written else "A kernel calls"
    return Account(
        ops=[op],
        caption=f"This becomes the call to {symbol}:",
        written=written,
        lead=f"{calls} {symbol}, which the libraries of this target lack",
    )


def rejected_function(inquiry: Inquiry) -> Account | None:
    """An error about a function of the host is about its head, such as a type in its signature."""
    mentions = [op for error in inquiry.failing.printed.errors[:1] for op in error.mentions]
    match = inquiry.find(mentions[0]) if mentions else None
    if match is None or not match.op.holder.function or match.op.holder.executable:
        return None
    return Account(ops=[match.op])


def invalid_before(inquiry: Inquiry) -> Account | None:
    """Finds the pass that wrote IR which was already invalid when the failing pass got it."""
    reader = inquiry.reader
    problem = reader.ask(Verify(inquiry.given))
    if problem is None:
        return None
    unverified = not is_on(inquiry.job.flags, "verify", default=True)
    reported = any(error.text in problem for error in inquiry.failing.printed.errors)
    # The printer and the parser disagree now and then, which is no fault of a pass.
    if not (reported or (unverified and "' op " in problem)):
        return None
    maker = inquiry.past.maker(lambda path: Holder() if reader.ask(Verify(path)) else None)
    complaint = re.sub(r"^.*?(?='[\w.]+' op )| note: .*", "", problem)
    said = (f"The IR does not verify before the failing pass starts: {complaint}.",)
    if not isinstance(maker, Moment):
        return Account(explanation=said)
    made = "IR that does not verify"
    return Account(maker=maker, made=made, lead=f"leaves {made}", explanation=said)


def left_over(reader: Reader, dumps: Dumps) -> Account:
    """For a failure after the last pass: the op that it prints, and where that comes from."""
    errors = read_printed(dumps.compilation.finished.stderr).errors
    mention = next((op for error in errors[:1] for op in error.mentions), None)
    match = (
        reader.ask(FindMention(dumps.compilation.phases[LAST], (), mention)) if mention else None
    )
    if match is None or match.op.holds_code:
        return Account()
    passes = dumps.phase(LAST)
    lineage = lineage_of(Past(reader, Moment(passes, len(passes.steps) - 1), dumps), match.op)
    op = stemming_from(match.op.title, lineage.written)
    if isinstance(lineage.maker, Moment):
        origin = f". The pass {lineage.maker.step.pass_name} created that {match.op.title}"
    else:
        origin = ", which is in your input" if lineage.maker is Unmade.IN_THE_INPUT else ""
    said = f"The error is about {op}{origin}."
    return Account(ops=[match.op], written=lineage.written, explanation=(said,))
