"""The outer structure of IR in generic form: modules, executables and functions, as text.

The generic printer starts each op on its own line, indents by two spaces and escapes line breaks
in strings, so indentation alone shows where an op ends.
"""

import re
from collections.abc import Iterator
from functools import cached_property

from passblame.model.constructs import Address as Address

MODULE = "builtin.module"
EXECUTABLE = "hal.executable"
VARIANT = "hal.executable.variant"
EXPORT = "hal.executable.export"

_HOLDS_SYMBOLS = re.compile(r".*\.(module|executable|executable\.(variant|source))")
_NAME = re.compile(r'\s*(?:%\S+ = )?"([^"]+)"')
_SYMBOL = re.compile(r'\bsym_name = "((?:[^"\\]|\\.)*)"')
_ALIAS_DEFINITION = re.compile(r"^([#!][\w$.-]+) = (.*)$", re.MULTILINE)
_ALIAS_USE = re.compile(r"[#!][\w$.-]+")
_COMPOSITE_PARTS = re.compile(r"xi8, \[\n((?: .*\n)*)\]>")
_LOCAL_NAME = re.compile(r"%\w+|\^bb\d+")
_FIXED_POINT_MARK = re.compile(r"iree\.fixedpoint\.(?:iteration = \d+ : index|modified)(?:, )?")


class OpText:
    """One printed op. Ops that hold symbols are split into their children on first use."""

    def __init__(self, text: str) -> None:
        self._text = text = _one_line_attributes(text)
        self._parts: tuple[str, list[OpText], str] | None = None
        self.first_line = text[: text.find("\n")]
        self.last_line = text[text.rfind("\n", 0, -1) + 1 : -1]
        name = _NAME.match(text)
        self.name = name[1] if name else ""
        symbol = _SYMBOL.search(self.first_line) or _SYMBOL.search(self.last_line)
        self.symbol = symbol[1] if symbol else None
        self.indent = " " * (len(self.first_line) - len(self.first_line.lstrip(" ")))

    @property
    def text(self) -> str:
        if self._parts is None:
            return self._text
        head, children, tail = self._parts
        return head + "".join(child.text for child in children) + tail

    @property
    def children(self) -> list["OpText"]:
        """Changes to this list show in `text`."""
        if self._parts is None:
            if not _HOLDS_SYMBOLS.fullmatch(self.name):
                return []
            self._parts = self._split()
        return self._parts[1]

    @cached_property
    def location(self) -> str:
        start = self.last_line.rfind(" loc(")
        return self.last_line[start + 5 : -1] if start >= 0 else ""

    @cached_property
    def mentioned_symbols(self) -> frozenset[str]:
        return frozenset(_SYMBOL.findall(self._text) + re.findall(r"@([\w$.-]+)", self._text))

    def walk(self, address: Address = ()) -> Iterator[tuple[Address, "OpText"]]:
        yield address, self
        for position, child in enumerate(self.children):
            yield from child.walk((*address, position))

    def _split(self) -> tuple[str, list["OpText"], str]:
        text = self._text
        starts = [found.start() + 1 for found in re.finditer(rf'\n{self.indent}  [%"]', text)]
        end = len(text) - len(self.last_line) - 1
        bounds = [*starts, end]
        children = [
            OpText(text[start:stop]) for start, stop in zip(starts, bounds[1:], strict=True)
        ]
        return text[: bounds[0]], children, text[end:]


class ModuleText:
    """A whole printed module, with the aliases and resources around it."""

    def __init__(self, text: str) -> None:
        text = _one_line_attributes(text)
        # A pattern that starts with `^` would be tried at every character.
        start, last = (f"\n{text}".find(f"\n{line}") for line in ('"', "})"))
        if min(start, last) < 0:
            raise ValueError("not a module in generic form")
        end = text.find("\n", last) + 1 or len(text)
        self._before, self._after = text[:start], text[end:]
        self.top = OpText(text[start:end].rstrip("\n") + "\n")
        self._expanded: dict[str, str] = {}

    @property
    def text(self) -> str:
        return self._before + self.top.text + self._after

    def chain(self, address: Address) -> list[OpText]:
        """The ops from the top module down to `address`."""
        ops = [self.top]
        for position in address:
            ops.append(ops[-1].children[position])
        return ops

    def replace(self, address: Address, text: str) -> OpText:
        """Puts an op that was printed without aliases in the place of the one at `address`."""
        *_, parent, old = self.chain(address)
        new = OpText(_indent(_one_line_attributes(text), old.indent))
        parent.children[address[-1]] = new
        return new

    def location_of(self, op: OpText) -> str:
        """The op's location as it prints without aliases."""
        return self.expand(op.location)

    def expand(self, text: str) -> str:
        """Replaces each alias by what it stands for."""
        return _ALIAS_USE.sub(self._expand_alias, text)

    def isolate(self, *executables: OpText, host: str = "") -> str:
        """A module that holds some executables and the devices, and no other host program."""
        kept = [op.text for op in self.top.children if op in executables or _is_device_global(op)]
        # A name tells this module from the executable's inner one in the compiler's banners.
        head = f'"{MODULE}"() <{{sym_name = "{self.top.symbol or "module"}"}}> ({{\n'
        body = head + "".join(kept) + host + self.top.last_line + "\n"
        resources = self._after[self._after.find("\n{-#") :] if "dense_resource<" in body else ""
        return self._definitions_for(body) + body + (resources if "{-#" in resources else "")

    @cached_property
    def _aliases(self) -> dict[str, str]:
        return dict(_ALIAS_DEFINITION.findall(self._before + self._after))

    def _expand_alias(self, use: re.Match[str]) -> str:
        # Each inlined call wraps a location in another, so the chains can be too long to recurse.
        pending = [use[0]] if use[0] in self._aliases else []
        opened = set()
        while pending:
            name = pending.pop()
            if name in self._expanded:
                continue
            value = self._aliases[name]
            inner = (one for one in _ALIAS_USE.findall(value) if one in self._aliases)
            missing = [one for one in inner if one not in self._expanded]
            if missing and name not in opened:
                opened.add(name)
                pending += [name, *missing]
            else:
                text = value[4:-1] if value.startswith("loc(") else value
                self._expanded[name] = _ALIAS_USE.sub(self._known_alias, text)
        return self._known_alias(use)

    def _known_alias(self, use: re.Match[str]) -> str:
        return self._expanded.get(use[0], use[0])

    def _definitions_for(self, text: str) -> str:
        used: set[str] = set()
        pending = [text]
        while pending:
            fresh = {name for name in _ALIAS_USE.findall(pending.pop()) if name in self._aliases}
            pending += [self._aliases[name] for name in fresh - used]
            used |= fresh
        return "".join(f"{name} = {text}\n" for name, text in self._aliases.items() if name in used)


def is_whole_module(dump: str) -> bool:
    """Only the top module is printed with aliases, and it has one at least for its location."""
    return dump.startswith(("#", "!")) or "\n#" in dump


def canonical(module: ModuleText, op: OpText) -> str:
    """The op's text without what two printings of one op may differ in, locations included."""
    lines = (_without_locations(line.strip()) for line in op.text.splitlines())
    text = module.expand("\n".join(lines))
    text = re.sub(r"distinct\[\d+\]", "distinct", text)
    if "iree.fixedpoint" in text:
        text = _FIXED_POINT_MARK.sub("", text).replace(", }", "}").replace("}) {} :", "}) :")
    return _renumbered(text)


def same_ir(first: str, second: str) -> bool:
    """Whether two printed modules hold the same ops."""
    if first == second:
        return True
    one, other = ModuleText(first), ModuleText(second)
    return canonical(one, one.top) == canonical(other, other.top)


def _one_line_attributes(text: str) -> str:
    """`#util.composite` prints a line for each of its parts, whatever the op's indentation."""
    if "xi8, [\n" not in text:
        return text
    return _COMPOSITE_PARTS.sub(lambda parts: f"xi8, [{' '.join(parts[1].split())}]>", text)


def _is_device_global(op: OpText) -> bool:
    return op.name == "util.global" and "type = !hal.device}" in op.first_line


def _indent(text: str, indent: str) -> str:
    lines = text.rstrip("\n")
    current = lines[: len(lines) - len(lines.lstrip(" "))]
    return indent + lines.lstrip(" ").replace("\n" + current, "\n" + indent) + "\n"


def _without_locations(line: str) -> str:
    if not line.startswith("^bb"):
        return line.rpartition(" loc(")[0] or line
    # Each argument has one, and it ends where the next argument starts.
    return re.sub(r" loc\(.*?\)(?=, %|\):)", "", line)


def _renumbered(text: str) -> str:
    """Numbers values by first appearance. Each function starts afresh, as spliced ones do."""
    numbers: dict[str, str] = {}

    def number(name: re.Match[str]) -> str:
        return numbers.setdefault(name[0], f"{name[0][0]}{len(numbers)}")

    pieces = []
    for piece in re.split(
        r'(?m)^(?="[\w.]+\.(?:func|initializer|export|dispatch_config)"\()', text
    ):
        numbers.clear()
        pieces.append(_LOCAL_NAME.sub(number, piece))
    return "".join(pieces)
