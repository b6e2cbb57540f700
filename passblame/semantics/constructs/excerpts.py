"""A few lines of a snapshot: the ops in question, and what feeds them."""

import re
from collections.abc import Iterator, Sequence

from passblame.model.constructs import Directive, Excerpt
from passblame.semantics.constructs.listing import Listing, Node
from passblame.semantics.session import Session

_MOST_OPS = 6
_MOST_FEEDERS = 10
_FEEDER_DEPTH = 3
_MOST_LINES = 16
_WIDTH = 200
_WIDTH_IN_QUESTION = 420

# The body of one of these says what it computes, so the two are shown together.
_STRUCTURED = re.compile(r"(linalg|iree_linalg_ext|stablehlo|tm_tensor)\..*|tensor\.(pad|generate)")
_PLUMBING = re.compile(
    r"(arith|affine|index|hal|util|func|scf|cf|llvm\.mlir|torch\.constant|iree_tensor_ext)\..*"
    r"|llvm\.(load|store|getelementptr|extractvalue|intr\.assume|br|cond_br)|gpu\.\w+_id"
    r"|stream\.timepoint\..*"
    r"|tensor\.(empty|dim)|memref\.assume_alignment|.*\.(yield|return|terminator)"
)
_NOISE = re.compile(
    r" layout\(<.*?\]>?(, flags = \w+)?>\)| (attributes )?\{iree\.abi\.stub.*\}(?= \{)"
    r"|, #hal\.descriptor_type<\w+>"
)
_ANNOTATION = re.compile(rf"\b({'|'.join(Directive)})\b")


def excerpt(session: Session, question: Excerpt) -> str:
    listing = Listing.of(session, question.path)
    asked = [listing.nodes[position] for position in question.positions[:_MOST_OPS]]
    asked = asked or _chief_ops(listing, listing.at(question.scope))
    home = asked[0].function or asked[0].parent or asked[0]
    asked = [node for node in asked if home in node.outwards()]
    shown = list(dict.fromkeys(_with_its_body(node) for node in asked))
    # An op's lines hold those of the ops inside it, unless it holds a function's code.
    whole_ops = {node for node in shown if not node.holds_code}
    shown = [node for node in shown if node is shown[0] or not whole_ops & _around(node)]
    feeders = _feeders(listing, home, shown)
    lines = [f"// In {_called(home)}:"]
    for node in sorted([*shown, *feeders], key=lambda node: node.position):
        if node in feeders or node.holds_code:
            own = [_fitted(_without_body(node), _WIDTH if node in feeders else _WIDTH_IN_QUESTION)]
            at = 0
        else:
            own, at = _lines_around(node, asked[0] if node is shown[0] else node)
        if node is shown[0]:
            indent = own[at][: len(own[at]) - len(own[at].lstrip())]
            own.insert(at, f"{indent}// {question.caption}")
        lines += own
    whole = sum(node.end - node.position for node in shown if not node.holds_code)
    if (left := home.end - home.position - 1 - whole - len(feeders)) > 0:
        lines.append(f"// {left:,} more op{'s' * (left != 1)} not shown: see before.mlir.")
    return "\n".join(lines)


def _around(node: Node) -> set[Node]:
    return set(node.outwards()) - {node}


def _called(node: Node) -> str:
    if node.op.symbol:
        return f"{node.op.name} @{node.op.symbol}"
    placed = node.place and not node.place.endswith(":0:0")
    return f"the {node.op.name} at {node.place}" if placed else f"a {node.op.name}"


def _chief_ops(listing: Listing, scope: Node) -> list[Node]:
    ops = [node for node in listing.inside(scope) if not node.holds_code and node.function]
    varied = [node for node in ops if not _is_constant(node)]
    chief = [node for node in varied if not _PLUMBING.fullmatch(node.op.name)]
    structured = [node for node in chief if _STRUCTURED.fullmatch(node.op.name)]
    structured.sort(key=lambda node: node.op.name in ("linalg.fill", "linalg.copy"))
    structured.sort(key=lambda node: not node.op.name.startswith("iree_linalg_ext."))
    return (structured or chief or varied or [scope])[: _MOST_OPS // 2 if structured else _MOST_OPS]


def _is_constant(node: Node) -> bool:
    return re.search(r"\.constant(?!s|\.load)", node.op.name) is not None


def _with_its_body(node: Node) -> Node:
    structured = [outer for outer in node.outwards() if _STRUCTURED.fullmatch(outer.op.name)]
    return structured[-1] if structured else node


def _feeders(listing: Listing, home: Node, shown: Sequence[Node]) -> list[Node]:
    """The nearest ones, and constants only where there is room."""
    makers = {value: node for node in listing.inside(home) for value in node.op.results}
    front = [inner for node in shown if not node.holds_code for inner in listing.inside(node)]
    known, found = set(front), []
    for _ in range(_FEEDER_DEPTH):
        operands = (value for node in front for value in node.op.operands)
        fed_by = dict.fromkeys(makers[value] for value in operands if value in makers)
        front = [node for node in fed_by if node not in known]
        known.update(front)
        found += front
    return sorted(found, key=_is_constant)[:_MOST_FEEDERS]


def _printed(node: Node) -> list[str]:
    """Values have the names that they have in the whole function."""
    text = node.op.raw.get_asm(use_local_scope=True, assume_verified=True, large_elements_limit=16)
    return [_NOISE.sub("", line) for line in text.rstrip().splitlines()]


def _without_body(node: Node) -> str:
    first, *rest = _printed(node)
    return f"{first} ... {rest[-1].strip()}" if rest else first


def _lines_around(node: Node, inner: Node) -> tuple[list[str], int]:
    """The op's lines, and which of them is the op `inner`. A long body is cut down to that."""
    lines, wanted = _printed(node), _printed(inner)[0]
    at = next((n for n, line in enumerate(lines) if line.strip() == wanted), 0)
    start = max(1, min(at - _MOST_LINES // 2, len(lines) - _MOST_LINES))
    kept = sorted({0, *range(start, min(start + _MOST_LINES - 1, len(lines))), len(lines) - 1})
    shown = list(_with_gaps(lines, kept, at))
    return [line for _, line in shown], [number for number, _ in shown].index(at)


def _with_gaps(lines: list[str], kept: list[int], at: int) -> Iterator[tuple[int | None, str]]:
    for previous, number in zip([-1, *kept], kept, strict=False):
        if (gap := number - previous - 1) > 0:
            yield None, f"  // {gap:,} more line{'s' * (gap != 1)}"
        wide = number == at or _ANNOTATION.search(lines[number])
        yield number, _fitted(lines[number], _WIDTH_IN_QUESTION if wide else _WIDTH)


def _fitted(line: str, width: int) -> str:
    """The types are at the end of a line, so it is the middle that goes."""
    tail = width * 2 // 5
    return line if len(line) <= width else f"{line[: width - tail - 5]} ... {line[-tail:]}"
