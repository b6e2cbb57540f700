"""Finds the op behind something that the snapshot lacks: a new op, or a call that LLVM adds."""

import re
from collections import Counter

from passblame.model.constructs import FindCaller, FindSource, OpSeen
from passblame.semantics.constructs.listing import Listing, Node
from passblame.semantics.session import Session

_WORD = re.compile(r"[A-Za-z]\w*")
_SHAPE = re.compile(r"(?<=<)(?:\[?[\d?]+\]?x)+")
_NUMBER_TYPE = re.compile(r"[su]?i\d+|(b|t)?f\d+\w*|complex")
_USUAL_TYPES = {"i1", "i8", "i32", "i64", "f32"}

# The compiler's runtime library names a routine after what it does and the types that it takes.
_ROUTINE = re.compile(r"__([a-z]+?)((?:[sdt]i|[bhsdxt]f){1,2})\d?")
_MODES = {"si": "i32", "di": "i64", "ti": "i128", "bf": "bf16", "hf": "f16", "sf": "f32"}
_MODES |= {"df": "f64", "xf": "f80", "tf": "f128"}
_DOES = {
    "add": "fadd",
    "sub": "fsub",
    "mul": "mul fmul",
    "div": "sdiv fdiv",
    "udiv": "udiv",
    "mod": "srem",
    "umod": "urem",
    "ashl": "shl",
    "ashr": "ashr",
    "lshr": "lshr",
    "extend": "fpext",
    "trunc": "fptrunc",
    "fix": "fptosi",
    "fixuns": "fptoui",
    "float": "sitofp",
    "floatun": "uitofp",
    "powi": "intr.powi",
    **dict.fromkeys(("eq", "ne", "lt", "le", "gt", "ge", "unord"), "fcmp"),
}


def find_source(session: Session, question: FindSource) -> OpSeen | None:
    listing, made = Listing.of(session, question.path), question.made
    inside = (node for node in listing.inside(listing.at(question.scope)) if not node.holds_code)
    words = {node: _words_of(node) for node in inside if made.location in (None, node.op.location)}
    wanted = _words(made.text)
    spread = Counter(word for own in words.values() for word in own & wanted)
    unusual = {word for word in wanted if _NUMBER_TYPE.fullmatch(word)} - _USUAL_TYPES
    operands = (made.signature or "").partition(" -> ")[0].strip("()")

    def likeness(node: Node) -> tuple[int, bool, float]:
        takes_the_same = operands in (type_.text for type_ in node.op.operand_types)
        shared = words[node] & wanted
        return len(shared & unusual), takes_the_same, sum(1 / spread[word] for word in shared)

    best = max(words, key=likeness, default=None)
    # Without a place, only a type that few ops have can point at one.
    return best.seen if best and (made.location or words[best] & unusual) else None


def _words_of(node: Node) -> set[str]:
    return _words(" ".join([node.op.name, node.types, *node.op.attributes.values()]))


def _words(text: str) -> set[str]:
    return set(_WORD.findall(_SHAPE.sub("", text)))


def find_caller(session: Session, question: FindCaller) -> OpSeen | None:
    listing = Listing.of(session, question.path)
    nodes = [node for node in listing.inside(listing.at(question.scope)) if not node.holds_code]
    direct = (node.seen for node in nodes if node.callee == question.symbol)
    lowered = (
        node.seen
        for names, elements in _lowered_to(question.symbol)
        for node in nodes
        if node.op.name.removeprefix("llvm.") in names and elements <= set(node.seen.elements)
    )
    return next(direct, None) or next(lowered, None)


def _lowered_to(symbol: str) -> list[tuple[set[str], set[str]]]:
    """The LLVM ops that become a call of it, each with the types it has then. Likeliest first."""
    if routine := _ROUTINE.fullmatch(symbol):
        modes = {_MODES[mode] for mode in re.findall("..", routine[2])}
        return [(set(_DOES.get(routine[1], "").split()), modes)]
    # The C library has each function for doubles, with an `f` for floats and an `l` for wider ones.
    stems = [(symbol, {"f64"}), (symbol.removesuffix("f"), {"f32"})]
    stems += [(symbol.removesuffix("f"), set()), (symbol.removesuffix("l"), set())]
    return [({"frem" if stem == "fmod" else f"intr.{stem}"}, types) for stem, types in stems]
