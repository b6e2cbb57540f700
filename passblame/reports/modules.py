"""Finds MLIR in a page by its own brackets, so that it needs no fence around it."""

import re
import textwrap
from collections.abc import Container, Iterator
from dataclasses import dataclass, field, replace
from enum import Enum, auto

from passblame.reports.page import Page

_NAME = r"[A-Za-z_][\w$]*+"
_VISIBILITY = r'(?:"?(?:public|private|nested|mutable|constant)"?\s++){0,3}'
_START = re.compile(
    rf"""(?P<alias>[#!]{_NAME})\s*+=\s*+\S
    | (?P<module>(?:builtin\.)?module\s*+(?:@[^\s{{]++\s*+)?(?:attributes\s*+(?:\{{|$)|\{{)
                 | "builtin\.module"\s*+\()
    | (?P<resources>\{{-\#)
    | (?:func|[a-z_]++(?:\.[a-z_]++)++)\s++{_VISIBILITY}@
    | "(?:func\.func|util\.(?:func|global|initializer)|\w++\.executable)"\s*+\(
    | util\.initializer\s*+(?:\{{|attributes)
    """,
    re.VERBOSE,
)
# A module can also begin in a shell's or a script's string, or in a code span.
_OPENER = re.compile(r"""\"\"\"|'''|(?:\becho|\bprintf|<<<|(?<=[A-Z])=) ?['"]|`++""")
_STRING_OR_COMMENT = re.compile(r'"(?:[^"\\]++|\\.)*+"?|//.*')
_NOT_MLIR = re.compile(
    r"\s*+(?:[A-Z][a-z']*+,? [a-z]++ [a-z]|#{1,6} |\^~*+$|[$>]? ?iree-[a-z]|EOF$"
    r"|[^\s%/]\S{0,300}: (?:error|note|warning):)"
)
_GOES_ON = re.compile(r"\s*+(?:->|attributes\b|\{(?!-#)|[:=]\s|loc\()")
_DUMP = re.compile(r"IR Dump (?:After|Before)|see current operation:|:\d+: (?:error|note):")
_SPLIT = re.compile(r"\s*+// ?-{5,}+\s*+$")
_OMISSION = re.compile(r"\.\.\.|\u2026|<(?:snip|omitted|truncated)|^[-+] ++%")
_OMISSION_COMMENT = re.compile(
    r"// ?(?:\.\.\.|\u2026|<?snip>?)\s*+$|//.{0,40}\b(?:more lines|lines omitted|rest omitted)"
)
_ALIAS_USE = re.compile(rf"(?<![\w$])[#!]{_NAME}(?![.<-])")
_SYMBOL = re.compile(r'@([\w$.-]++|"[^"]*+")')
_HAS_CODE = re.compile(r"\breturn\b|\bcf\.br\b")
_KERNEL = re.compile(r"\b(?:hal\.interface|stream)\.binding\.subspan\b")
_LOWERED = re.compile(
    r"[!#\s\"](?:stream|vm)\.[a-z]|#hal\.device\.target<|\.executable\b|\biree\.abi\.stub\b"
)


class Wholeness(Enum):
    WHOLE = auto()
    FRAGMENT = auto()
    DUMP = auto()


@dataclass(frozen=True, eq=False)
class FoundModule:
    content: str | bytes
    start: int
    end: int
    """It takes the lines from `start` up to `end`."""
    form: Wholeness = Wholeness.WHOLE
    name: str | None = None
    """The file or the variable that holds it, where that is certain."""
    lowered: bool = False
    """Whether it looks like the compiler's own output."""
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class _Item:
    """One top-level alias, op or section of resources."""

    start: int
    end: int
    lines: list[str]
    code: str
    """Without strings and comments."""
    kind: str
    name: str | None
    whole: bool

    def uses(self) -> list[str]:
        return _ALIAS_USE.findall(self.code)[self.kind == "alias" :]


@dataclass
class _Group:
    items: list[_Item] = field(default_factory=list)
    names: set[str | None] = field(default_factory=set)
    kinds: set[str] = field(default_factory=set)

    def add(self, item: _Item) -> None:
        self.items.append(item)
        self.names.add(item.name)
        self.kinds.add(item.kind)

    def has_ops(self) -> bool:
        return bool(self.kinds & {"module", "op"})

    def takes(self, item: _Item) -> bool:
        if item.name is not None and item.name in self.names:
            return False
        return not (self.has_ops() if item.kind == "module" else item.kind == "op" and self.closed)

    @property
    def closed(self) -> bool:
        return "module" in self.kinds


def find_modules(page: Page, skip: Container[int] = ()) -> list[FoundModule]:
    """Every run of top-level MLIR, in order. `skip` holds lines that are known to be no MLIR."""
    groups = list(_groups(page, _items(page, skip)))
    modules = []
    floor = 0
    for index, group in enumerate(groups):
        if group.has_ops():
            around = groups[max(index - 1, 0) : index + 3]
            modules.append(_module(page, group, [g for g in around if not g.has_ops()], floor))
            floor = modules[-1].end
    return modules


def looks_lowered(text: str) -> bool:
    return bool(_LOWERED.search(text))


def _items(page: Page, skip: Container[int]) -> Iterator[_Item]:
    index = 0
    while index < len(page.lines):
        item = None if index in skip else _item_at(page, index)
        if item:
            yield item
        index = item.end if item else index + 1


def _item_at(page: Page, start: int) -> _Item | None:
    first, closer = page.lines[start], '"""'
    head = _START.match(first.lstrip())
    has_quotes = '"' in first or "'" in first or "`" in first
    if not head and has_quotes and (opener := _OPENER.search(first, 0, 200)):
        first = first[opener.end() :]
        closer = opener[0] if opener[0][0] in "`\"'" else opener[0][-1]
        head = _START.match(first.lstrip())
    if not head:
        return None
    kind = head.lastgroup or "op"
    lines: list[str] = []
    codes: list[str] = []
    depth, whole = 0, True
    while True:
        line, closed, _ = (page.lines[start + len(lines)] if lines else first).partition(closer)
        code = _STRING_OR_COMMENT.sub(lambda found: '""' * (found[0][0] == '"'), line)
        lines.append(line)
        codes.append(code)
        depth += _opened(code, angles=kind == "alias")
        whole = whole and not _omits(line, code)
        end = start + len(lines)
        if closed or not page.continues(end) or _interrupts(page.lines[end], first, kind):
            break
        unfinished = code.rstrip().endswith(("->", "=", ",", ":", "attributes"))
        if depth <= 0 and not unfinished and not _GOES_ON.match(page.lines[end]):
            break
    # A sentence may quote a function's first line, or begin with an op's name.
    quoted = first is not page.lines[start] and not _HAS_CODE.search(codes[0])
    if len(lines) == 1 and (quoted or (kind == "op" and not re.search(r"[({:]", codes[0]))):
        return None
    symbol = _SYMBOL.search(first) if kind == "op" else None
    name = head["alias"] or (symbol and symbol[0]) or None
    return _Item(start, end, lines, "\n".join(codes), kind, name, whole and depth == 0)


def _opened(code: str, angles: bool) -> int:
    if angles:
        code = re.sub(r"->|>=|<=", "", code).replace("<", "(").replace(">", ")")
    return sum(map(code.count, "({[")) - sum(map(code.count, ")}]"))


def _omits(line: str, code: str) -> bool:
    variadic = "vm." in code or "llvm." in code
    return bool((not variadic and _OMISSION.search(code)) or _OMISSION_COMMENT.search(line))


def _interrupts(line: str, first: str, kind: str) -> bool:
    """Ends an item that was cut short, so that it does not swallow the module after it."""
    if _NOT_MLIR.match(line) or "IR Dump " in line:
        return True
    openers = (
        ("module ",) if kind == "module" or "executable" in first[:40] else ("module ", "func.")
    )
    same_level = len(line) - len(line.lstrip()) <= len(first) - len(first.lstrip())
    text = line.lstrip()
    return same_level and text.startswith(openers) and not text.startswith(("func.c", "func.r"))


def _groups(page: Page, items: Iterator[_Item]) -> Iterator[_Group]:
    group = _Group()
    for item in items:
        gap = range(group.items[-1].end, item.start + 1) if group.items else range(0)
        adjacent = all(map(page.continues, gap)) and all(
            _is_filler(page.lines[n]) for n in gap[:-1]
        )
        if not adjacent or not group.takes(item):
            done, group = _split(group) if adjacent else (group, _Group())
            yield done
            if not group.takes(item):
                yield group
                group = _Group()
        group.add(item)
    yield group


def _split(group: _Group) -> tuple[_Group, _Group]:
    """Aliases between two modules stay with the first for as long as it needs them."""
    used = {name for item in group.items if item.kind != "alias" for name in item.uses()}
    kept = [n for n, item in enumerate(group.items) if item.kind != "alias" or item.name in used]
    first, second = _Group(), _Group()
    for index, item in enumerate(group.items):
        (first if not kept or index <= kept[-1] else second).add(item)
    return first, second


def _is_comment(line: str) -> bool:
    return line.lstrip().startswith("//") and not _SPLIT.match(line) and not _DUMP.search(line)


def _is_filler(line: str) -> bool:
    return not line.strip() or _is_comment(line)


def _module(page: Page, group: _Group, strays: list[_Group], floor: int) -> FoundModule:
    start, end = group.items[0].start, group.items[-1].end
    while start > floor and page.continues(start) and _is_filler(page.lines[start - 1]):
        start -= 1
    above = page.lines[start - 1] if page.continues(start) else ""
    while not page.lines[start].strip():
        start += 1
    while page.continues(end) and _is_comment(page.lines[end]):
        end += 1
    lines = page.lines[start:end]
    for item in group.items:
        lines[item.start - start : item.end - start] = item.lines
    block = page.blocks[start]
    code = "\n".join(item.code for item in group.items)
    module = FoundModule(
        textwrap.dedent("\n".join(lines)).rstrip() + "\n",
        start,
        end,
        name=block.file if block else None,
        lowered=looks_lowered(code),
    )
    if _DUMP.search(above) or (_KERNEL.search(code) and ".executable" not in module.content):
        return replace(module, form=Wholeness.DUMP)
    text = str(module.content)
    if not all(item.whole for item in group.items) or not _HAS_CODE.search(text):
        return replace(module, form=Wholeness.FRAGMENT)
    return _with_aliases(module, group, strays)


def _with_aliases(module: FoundModule, group: _Group, strays: list[_Group]) -> FoundModule:
    """Fetches the `#map` and `#loc` lines that a paragraph has parted from their module."""
    missing = _undefined(group.items)
    if not missing:
        return module
    items, before, after = list(group.items), "", ""
    # A module's own trailing locations come before the next module's leading ones.
    for stray in sorted(strays, key=lambda g: bool(g.items) and g.items[0].start < module.start):
        wanted = [item for item in stray.items if item.name not in group.names]
        if not any(item.name in missing for item in wanted):
            continue
        text = textwrap.dedent("".join(f"{line}\n" for item in wanted for line in item.lines))
        if wanted[0].start > module.start and all(_is_location(item) for item in wanted):
            after += text
        else:
            before += text
        items += wanted
        group.names.update(item.name for item in wanted)
        missing = _undefined(items)
    if lacking := [name for name in missing if not name.startswith("#loc")]:
        note = f"A module uses {lacking[0][:40]} without the line that defines it."
        return replace(module, form=Wholeness.FRAGMENT, notes=(note,))
    notes = ["Joined the module with the alias lines that stand apart from it."] * bool(
        before + after
    )
    if missing:
        before = "".join(f"{name} = loc(unknown)\n" for name in missing) + before
        notes.append("The module's #loc lines are missing, so those locations are unknown.")
    return replace(module, content=f"{before}{module.content!s}{after}", notes=tuple(notes))


def _undefined(items: list[_Item]) -> dict[str, None]:
    defined = {item.name for item in items}
    return {name: None for item in items for name in item.uses() if name not in defined}


def _is_location(item: _Item) -> bool:
    return item.code.partition("=")[2].lstrip().startswith("loc")
