"""Ops and blocks as plain objects. Each part is fetched from the bindings once, when first used."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

from iree.compiler import _mlir_libs, ir

from passblame.semantics.ir.affine import with_symbols_for_dims
from passblame.semantics.ir.once import once
from passblame.semantics.ir.types import Type, parse_type

# The dialects' Python classes are slow to load, and before 3.12 two of them clash and abort.
_mlir_libs._mlir.globals.dialect_search_modules = []

ValueId = int
T = TypeVar("T")

_FILE_LOCATION = re.compile(r'"((?:[^"\\]|\\.)+)":(\d+):(\d+)')
_SYMBOL = re.compile(r'@(?:"((?:[^"\\]|\\.)*)"|([\w$.\-]+))')
_OF_A_VENDOR = re.compile(r'"(?:nvvm|rocdl)\.')
_VENDORS_OP = re.compile(r'("(?:nvvm|rocdl)\.[\w.]+"\([^()]*\)) <\{(.*?)\}>(?: \{(.*)\})? : ')
_INTEGER = re.compile(r"(?<![\w.])-?\d+")

_NAMES_A_RESOURCE = re.compile(r"dense_resource<(?!__elided__>)")


def _as_attributes(found: re.Match[str]) -> str:
    return f"{found[1]} {{{', '.join(filter(None, found.groups()[1:]))}}} : "


class ParseError(Exception):
    """The release's parser or verifier refused the IR."""


class Module:
    def __init__(
        self, text: str | bytes, *, packed_booleans: bool = False, beside: "Module | None" = None
    ) -> None:
        """A module takes less time and memory `beside` one whose dialects are loaded already."""
        # A context renames a resource whose name it has seen, and the name is all that finds it.
        if isinstance(text, bytes) or _NAMES_A_RESOURCE.search(text):
            beside = None
        self.context: Any = beside.context if beside else ir.Context()
        self.context.enable_multithreading(False)
        try:
            self.raw = self._parse(text)
        except ir.MLIRError as error:
            raise ParseError(" ".join(str(error).split())[:300]) from None
        self.packed_booleans = packed_booleans
        self.top = Op(self.raw.operation, self)
        self._types: dict[int, Type] = {}
        self._printed: dict[Any, str] = {}

    def _parse(self, text: str | bytes) -> Any:
        try:
            return ir.Module.parse(text, self.context)
        except ir.MLIRError as error:
            if isinstance(text, bytes):
                raise
            if "non-affine expression" in str(error):
                return ir.Module.parse(with_symbols_for_dims(text), self.context)
            if "unregistered dialect" not in str(error) or not _OF_A_VENDOR.search(text):
                raise
        # The bindings of early releases lack these dialects, and hide such an op's properties.
        self.context = ir.Context()
        self.context.enable_multithreading(False)
        self.context.allow_unregistered_dialects = True
        return ir.Module.parse(_VENDORS_OP.sub(_as_attributes, text), self.context)

    @classmethod
    def load(
        cls, path: Path, *, packed_booleans: bool = False, beside: "Module | None" = None
    ) -> "Module":
        data = path.read_bytes()
        text = data if data.startswith(b"ML\xefR") else data.decode(errors="replace")
        return cls(text, packed_booleans=packed_booleans, beside=beside)

    @once
    def body(self) -> list["Op"]:
        """The ops of the host program, inside whatever modules wrap it."""
        ops = self.top.children
        while len(ops) == 1 and ops[0].name in ("builtin.module", "vm.module"):
            ops = ops[0].children
        return ops

    @once
    def symbols(self) -> dict[str, "Op"]:
        return {op.symbol: op for op in self.body if op.symbol}

    def parse_type(self, text: str) -> Type:
        return parse_type(text, self.packed_booleans)

    def printed(self, attribute: Any) -> str:
        """Printing is slow, and most attributes are shared by many ops."""
        if (text := self._printed.get(attribute)) is None:
            text = self._printed[attribute] = str(attribute)
        return text

    def type_of(self, raw_type: Any) -> Type:
        key = hash(raw_type)
        if key not in self._types:
            self._types[key] = self.parse_type(str(raw_type))
        return self._types[key]


class Block:
    def __init__(self, raw: Any, module: Module) -> None:
        self.raw = raw
        self.module = module
        self.arguments: list[ValueId] = [hash(value) for value in raw.arguments]

    @once
    def argument_types(self) -> list[Type]:
        return [self.module.type_of(value.type) for value in self.raw.arguments]

    @once
    def ops(self) -> list["Op"]:
        return [Op(op.operation, self.module) for op in self.raw.operations]


class Op:
    def __init__(self, raw: Any, module: Module) -> None:
        self.raw = raw
        self.module = module
        self.name: str = raw.name
        self.memo: object = None
        self.for_values: object = None
        """Room for what the trace, and what execution, have worked out about the op."""
        self._texts: dict[str, str | None] = {}
        self._integers: dict[str, list[int]] = {}

    def __repr__(self) -> str:
        return f"<{self.name}>"

    @once
    def operands(self) -> list[ValueId]:
        return [hash(value) for value in self.raw.operands]

    @once
    def results(self) -> list[ValueId]:
        return [hash(value) for value in self.raw.results]

    @once
    def is_used(self) -> bool:
        return any(True for value in self.raw.results for _ in value.uses)

    @once
    def operand_types(self) -> list[Type]:
        return [self.module.type_of(value.type) for value in self.raw.operands]

    @once
    def result_types(self) -> list[Type]:
        return [self.module.type_of(value.type) for value in self.raw.results]

    @property
    def type(self) -> Type:
        return self.result_types[0]

    @once
    def regions(self) -> list[list[Block]]:
        return [[Block(b, self.module) for b in region.blocks] for region in self.raw.regions]

    @once
    def successors(self) -> list[int]:
        """The blocks that the op may jump to, as positions in its region."""
        targets = list(self.raw.successors)
        blocks = list(targets[0].region.blocks)
        return [blocks.index(target) for target in targets]

    @property
    def children(self) -> list["Op"]:
        return [op for region in self.regions for block in region for op in block.ops]

    def walk(self) -> Iterator["Op"]:
        """Every op nested in this one, in the order in which they are printed."""
        for child in self.children:
            yield child
            yield from child.walk()

    def text(self, name: str) -> str | None:
        """The printed form of an attribute, or None where the op lacks it."""
        if name not in self._texts:
            attributes = self.raw.attributes
            try:
                self._texts[name] = (
                    self.module.printed(attributes[name]) if name in attributes else None
                )
            except TypeError:
                self._texts[name] = self._complex_constant(name)
        return self._texts[name]

    def _complex_constant(self, name: str) -> str:
        """The bindings cannot hand this attribute over, but they print it with its op."""
        printed = self.raw.get_asm(print_generic_op_form=True, use_local_scope=True)
        found = re.search(rf"\b{name} = (dense<[^<>]*> : \w+<\w*complex<\w+>>)", printed)
        if found is None:
            raise ParseError(f"the attribute {name} of {self.name} cannot be read")
        return found[1]

    @once
    def attributes(self) -> dict[str, str]:
        found = self.raw.attributes
        names = (found[i].name for i in range(len(found)))
        return {name: self.text(name) or "" for name in names}

    def string(self, name: str) -> str | None:
        text = self.text(name)
        return text[1 : text.rindex('"')] if text and text.startswith('"') else None

    def integers(self, name: str) -> list[int]:
        """The numbers in an integer, an array or a dense attribute."""
        if name not in self._integers:
            self._integers[name] = self._numbers(self.text(name) or "")
        return self._integers[name]

    def _numbers(self, text: str) -> list[int]:
        if text.startswith("dense<"):
            values, _, shaped = text.rpartition(" : ")
            numbers = [int(n) for n in _INTEGER.findall(values)]
            count = self.module.parse_type(shaped).static_count
            return numbers * count if len(numbers) == 1 else numbers
        return [int(n) for n in _INTEGER.findall(text)]

    def integer(self, name: str) -> int:
        return self.integers(name)[0]

    def references(self, name: str) -> list[str]:
        """The names in a symbol reference, outermost first; of an array of them, the first."""
        first = (self.text(name) or "").split(", @")[0]
        return [quoted or bare for quoted, bare in _SYMBOL.findall(first)]

    def type_attribute(self, name: str) -> Type:
        return self.module.parse_type(self.text(name) or "none")

    @once
    def title(self) -> str:
        """What to call the op. In the VM nearly everything is a call, so the callee says more."""
        if self.name == "torch.operator":
            return self.string("name") or self.name
        return self.references("callee")[0] if self.name.startswith("vm.call") else self.name

    @once
    def symbol(self) -> str | None:
        return self.string("sym_name")

    @once
    def _segments(self) -> list[int]:
        return self.integers("operandSegmentSizes") or self.integers("operand_segment_sizes")

    def groups(self, values: Sequence[T]) -> list[list[T]]:
        """Splits one value per operand into the op's variadic groups."""
        groups, start = [], 0
        for size in self._segments:
            groups.append(list(values[start : start + size]))
            start += size
        return groups

    @once
    def location(self) -> str | None:
        """The innermost place in the reporter's source."""
        found = _FILE_LOCATION.search(str(self.raw.location))
        return f"{found[1].rpartition('/')[2]}:{found[2]}:{found[3]}" if found else None
