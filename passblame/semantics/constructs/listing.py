"""A module's ops in a flat list, each with its place among the others."""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from passblame.model.constructs import Address, Holder, OpKey, OpSeen
from passblame.semantics.ir import Module, Op, ParseError
from passblame.semantics.ir.types import Type
from passblame.semantics.session import Session

_FUNCTION = re.compile(r".*\.(func|initializer)")
_HOLDS_FUNCTIONS = re.compile(r".*\.(module|executable|executable\.(variant|source))")
# A name that holds no file, and comes before the files of the calls that were inlined around it.
_NAMED_PLACE = re.compile(r'[^"]*("(?:[^"\\]|\\.)+")(?![:(])')
_CALLEES = ("callee", "call_target_name")


@dataclass(eq=False)
class Node:
    op: Op
    position: int
    parent: "Node | None"
    end: int = 0
    """The position after the last op that is nested in it."""

    @property
    def is_function(self) -> bool:
        return _FUNCTION.fullmatch(self.op.name) is not None

    @property
    def holds_code(self) -> bool:
        return self.is_function or _HOLDS_FUNCTIONS.fullmatch(self.op.name) is not None

    def outwards(self) -> Iterator["Node"]:
        node: Node | None = self
        while node:
            yield node
            node = node.parent

    @cached_property
    def function(self) -> "Node | None":
        return next((node for node in self.outwards() if node.is_function), None)

    @cached_property
    def place(self) -> str | None:
        """Its file and line. Exporters such as JAX's may give it only a name."""
        named = _NAMED_PLACE.match(str(self.op.raw.location))
        return f"loc({named[1]})" if named else self.op.location

    @cached_property
    def types(self) -> str:
        operands = ", ".join(type_.text for type_ in self.op.operand_types)
        results = ", ".join(type_.text for type_ in self.op.result_types)
        return f"({operands}) -> " + (results if len(self.op.results) == 1 else f"({results})")

    @cached_property
    def key(self) -> OpKey:
        attributes = repr(sorted(self.op.attributes.items())).encode()
        digest = hashlib.blake2s(attributes, digest_size=8).hexdigest()
        return OpKey(self.op.name, self.place, self.types, digest)

    @cached_property
    def callee(self) -> str | None:
        texts = (self.op.text(name) for name in _CALLEES)
        return next((text.strip('@"') for text in texts if text), None)

    @property
    def holder(self) -> Holder:
        executables = (n.op.symbol for n in self.outwards() if n.op.name.endswith(".executable"))
        executable, function = next(executables, None), self.function
        if function is None:
            return Holder(executable)
        return Holder(executable, function.op.symbol, function.place if executable else None)

    @cached_property
    def seen(self) -> OpSeen:
        op = self.op
        title = (op.string("name") if op.name == "torch.operator" else None) or op.name
        return OpSeen(
            self.key,
            f"{title} @{self.callee}" if self.callee else title,
            self.position,
            self.holder,
            elements_of([*op.operand_types, *op.result_types]),
            self.holds_code,
        )


def elements_of(types: list[Type]) -> tuple[str, ...]:
    """Indices come and go as an op is tiled, so they are left out."""
    return tuple(sorted({type_.element or type_.text for type_ in types} - {"index"}))


class Listing:
    def __init__(self, module: Module) -> None:
        self.module = module
        self.nodes: list[Node] = []
        self._add(module.top, None)

    @classmethod
    def of(cls, session: Session, path: Path) -> "Listing":
        try:
            return cls(session.module(path, False))
        except ParseError as error:
            # The oldest bindings lack NVVM and ROCDL, and nothing here needs their definitions.
            if "unregistered dialect" not in str(error):
                raise
        lenient = Module("")
        lenient.context.allow_unregistered_dialects = True
        return cls(Module.load(path, beside=lenient))

    def _add(self, op: Op, parent: Node | None) -> None:
        node = Node(op, len(self.nodes), parent)
        self.nodes.append(node)
        for child in op.children:
            self._add(child, node)
        node.end = len(self.nodes)

    def at(self, address: Address) -> Node:
        op = self.module.top
        for position in address:
            op = op.children[position]
        return next(node for node in self.nodes if node.op is op)

    def inside(self, node: Node) -> list[Node]:
        """With the node itself."""
        return self.nodes[node.position : node.end]

    def functions(self, scope: Address, symbol: str | None) -> list[Node]:
        """Those of that name. Before a kernel has its name, all of them."""
        every = [node for node in self.inside(self.at(scope)) if node.is_function]
        return [node for node in every if symbol and node.op.symbol == symbol] or every
