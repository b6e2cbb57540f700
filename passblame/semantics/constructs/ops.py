"""Finds one op: from what the compiler printed of it, and again in earlier snapshots."""

import re
from collections import Counter

from passblame.model import constructs
from passblame.model.constructs import Holder, Match, Mention, OpSeen
from passblame.semantics.constructs.listing import Listing, Node, elements_of
from passblame.semantics.ir import ParseError
from passblame.semantics.ir.types import function_types
from passblame.semantics.session import Session

_TYPES_ARE_ITS_MEANING = re.compile(r".*(cast|\.constant)")


def find_mention(session: Session, question: constructs.FindMention) -> Match | None:
    listing, mention = Listing.of(session, question.path), question.mention
    named = [n for n in listing.inside(listing.at(question.scope)) if n.op.name == mention.name]
    placed = [node for node in named if mention.location in (None, node.op.location)]
    same = [node for node in placed if mention.text.endswith(f" : {node.types}")]
    # A pass can unroll an op before it gives up on it. Without a place that would be a guess.
    alike = [node for node in placed if mention.location and _has_its_elements(node, mention)]
    if not (same or alike):
        return None

    def shared_attributes(node: Node) -> int:
        return sum(f"{name} = {text}" in mention.text for name, text in node.op.attributes.items())

    return Match(max(same or alike, key=shared_attributes).seen, bool(same))


def _has_its_elements(node: Node, mention: Mention) -> bool:
    printed = mention.signature
    if printed is None:
        return True  # The compiler crashed as it printed them.
    if _TYPES_ARE_ITS_MEANING.fullmatch(mention.name):
        return False
    operands, results = function_types(printed)
    return elements_of([*operands, *results]) == node.seen.elements


def find_op(session: Session, question: constructs.FindOp) -> OpSeen | None:
    key = question.key
    if f'"{key.name}"'.encode() not in question.path.read_bytes():
        return None
    nodes = Listing.of(session, question.path).nodes
    placed = (n for n in nodes if n.op.name == key.name and n.op.location == key.location)
    return next((node.seen for node in placed if node.key == key), None)


def find_forerunner(session: Session, question: constructs.FindForerunner) -> OpSeen | None:
    """A kernel's ops share a few places, so only one that the pass took away can be it."""
    op, key = question.op, question.op.key
    before, after = (
        [node for node in Listing.of(session, path).nodes if node.op.name == key.name]
        for path in (question.before, question.after)
    )
    gone = Counter(node.key for node in before) - Counter(node.key for node in after)

    def likeness(old: OpSeen) -> tuple[bool, ...]:
        return (
            old.key.location == key.location,
            old.key.types == key.types,
            old.elements == op.elements,
            old.key.attributes == key.attributes,
            old.holder.function == op.holder.function,
        )

    def could_be(old: OpSeen) -> bool:
        same_place, same_types, same_elements, same_attributes, _ = likeness(old)
        if not same_place:
            return same_types and same_attributes
        return old.title == op.title and (same_elements or key.location is not None)

    olds = (node.seen for node in before if node.key in gone)
    return max(filter(could_be, olds), key=lambda old: sum(likeness(old)), default=None)


def list_ops(session: Session, question: constructs.ListOps) -> list[OpSeen]:
    listing = Listing.of(session, question.path)
    nodes = (node for node in listing.inside(listing.at(question.scope)) if not node.holds_code)
    if question.op_class:
        spelled = _letters(question.op_class.removesuffix("Op"))
        return [node.seen for node in nodes if _letters(node.op.name).endswith(spelled)]
    return [node.seen for node in nodes if node.place == question.location]


def _letters(name: str) -> str:
    return re.sub(r"[^a-z0-9]", "", name.lower())


def find_kernel(session: Session, question: constructs.FindKernel) -> Holder | None:
    holders = (node.holder for node in Listing.of(session, question.path).functions((), None))
    named = {one for one in holders if question.symbol in (one.function, one.executable)}
    return named.pop() if len(named) == 1 else None


def verify(session: Session, question: constructs.Verify) -> str | None:
    try:
        session.module(question.path, False)
    except ParseError as error:
        return str(error)
    return None
