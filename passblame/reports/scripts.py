"""Modules and commands inside Python scripts. A script is parsed, and never run."""

import ast
import re
import textwrap
import warnings
from dataclasses import dataclass, field, replace

from passblame.reports.commands import CompileCommand, RunCommand, base_name, interpret
from passblame.reports.constants import Array, ScriptNames, Value, last_name
from passblame.reports.modules import FoundModule, find_modules
from passblame.reports.page import Page, code_page
from passblame.reports.shell import MAX_COMMANDS, TOOLS, Invocation, Word
from passblame.reports.signatures import entry_points

_BEGINS = re.compile(
    r"\s*+(?:>>> )?(?:import [\w.]++(?:$|,| as )|from [\w.]++ import |def \w++\("
    r"|\w++(?:: \w++)? ?= ?(?:[\w.]++\()?[rfb]{0,2}(?:\"\"\"|''')"
    r"|(?:\w++ ?= ?)?[\w.]*compile_(?:str|file)\()"
)
_PROMPT = re.compile(r"(?:>>>|\.\.\.)(?: |$)")
_LEXEME = re.compile(r"""\"\"\"|'''|"(?:[^"\\]++|\\.)*+"?|'(?:[^'\\]++|\\.)*+'?|#.*|[][(){}]|\\$""")
_SAME_STATEMENT = re.compile(r"(?:else|elif|except|finally)\b")
_MOST_FIELDS = 2000
_MOST_STATEMENTS = 5000


@dataclass
class Scripts:
    lines: set[int] = field(default_factory=set)
    modules: list[FoundModule] = field(default_factory=list)
    commands: list[CompileCommand | RunCommand] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def find_scripts(page: Page) -> Scripts:
    reader = _Reader(page)
    index, inside, statements = 0, False, 0
    while index < len(page.lines) and statements < _MOST_STATEMENTS:
        line, block = page.lines[index], page.blocks[index]
        inside = inside and page.continues(index)
        tagged = block is not None and block.tag.startswith(("py", "ipy"))
        if not line.strip() or not (inside or tagged or _BEGINS.match(line)):
            index += 1
            continue
        statements += 1
        end, source = _statement(page, index)
        tree = _parse(source)
        if tree is not None:
            reader.read(tree, index)
            reader.found.lines.update(range(index, end))
        inside = tree is not None or (inside and block is not None)
        index = end
    return reader.found


def _statement(page: Page, start: int) -> tuple[int, str]:
    """One top-level statement. Parsing each alone gets past shell escapes and tracebacks."""
    indent = len(page.lines[start]) - len(page.lines[start].lstrip())
    prompted = bool(_PROMPT.match(page.lines[start], indent))
    lines: list[str] = []
    quote, depth = "", 0
    while True:
        line = page.lines[start + len(lines)]
        line = line[indent:] if not line[:indent].strip() else line
        line = _PROMPT.sub("", line, count=1) if prompted and _PROMPT.match(line) else line
        lines.append(line)
        quote, opened, continued = _scan(line, quote)
        depth += opened
        end = start + len(lines)
        if not page.continues(end):
            break
        following = page.lines[end]
        if prompted:
            nested = following.lstrip().startswith("...")
        else:
            nested = not following[: indent + 1].strip() or line.startswith("@")
            nested = nested or bool(_SAME_STATEMENT.match(following, indent))
        if not (quote or depth > 0 or continued or nested):
            break
    while len(lines) > 1 and not lines[-1].strip():
        lines.pop()
    return start + len(lines), textwrap.dedent("\n".join(lines))


def _scan(line: str, quote: str) -> tuple[str, int, bool]:
    position, opened, continued = 0, 0, False
    while True:
        if quote:
            position = line.find(quote, position) + 3
            if position < 3:
                return quote, opened, False
        lexeme = _LEXEME.search(line, position)
        if not lexeme:
            return "", opened, continued
        text, position = lexeme[0], lexeme.end()
        quote = text if text in ('"""', "'''") else ""
        opened += (text in "([{") - (text in ")]}")
        continued = text == "\\"


def _parse(source: str) -> ast.Module | None:
    # Python 3.11 takes quadratic time over the fields of an f-string.
    if source.count("{") > _MOST_FIELDS and re.search(r"(?i)\b(?:fr?|rf)[\"']", source):
        return None
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


class _Reader:
    def __init__(self, page: Page) -> None:
        self.page = page
        self.found = Scripts()
        self.constants = ScriptNames()
        self.modules: dict[str, FoundModule] = {}
        self.functions: set[str] = set()
        self.aliases: dict[str, str] = {}
        self.offset = 0

    def read(self, tree: ast.Module, offset: int) -> None:
        self.offset = offset
        pending: list[ast.AST] = [tree]
        while pending:
            node = pending.pop()
            self._visit(node)
            pending.extend(reversed(list(ast.iter_child_nodes(node))))

    def _visit(self, node: ast.AST) -> None:
        names = self.constants.names
        match node:
            case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, value):
                names[name] = self.constants.value(value)
                if value is not None:
                    self._module(names[name], value, name)
                    self.aliases[name] = last_name(value)
            case ast.AugAssign(ast.Name(name) as target, operator, value):
                names[name] = self.constants.value(ast.BinOp(target, operator, value))
            case ast.For(ast.Name(name), values):
                names[name] = self._first_of(name, self.constants.value(values))
            case ast.Constant(str() | bytes() as text) if "{{" not in str(text):
                self._module(self.constants.value(node), node, None)
            case ast.JoinedStr():
                self._module(self.constants.value(node), node, None)
                node.values = []  # Its pieces are no modules.
            case ast.Dict(keys, entries):
                for key, entry in zip(keys, entries, strict=True):
                    if key is not None:
                        self._module(self.constants.value(entry), entry, last_name(key)[:100])
            case ast.List() | ast.Tuple():
                self._subprocess(node)
            case ast.Call():
                self._call(node)

    def _first_of(self, name: str, choices: Value) -> Value:
        first = choices[0] if isinstance(choices, list) and choices else None
        if isinstance(first, str):
            if first in self.modules:
                return None  # A loop treats its modules alike, so it must favour none of them.
            self.found.notes.append(f"The script loops over {name[:40]}: took the first.")
        return first

    def _span(self, node: ast.expr) -> tuple[int, int]:
        return self.offset + node.lineno - 1, self.offset + (node.end_lineno or node.lineno)

    def _invocation(self, tool: str, node: ast.expr, words: tuple[Word, ...] = ()) -> Invocation:
        start, end = self._span(node)
        comment = re.search(r"#[^\"']*+$", self.page.lines[end - 1][-300:])
        return Invocation(tool, words, start, end, after=comment[0] if comment else "")

    def _module(self, text: Value, node: ast.expr, name: str | None) -> FoundModule | None:
        if text is None and isinstance(node, ast.JoinedStr):
            pieces = (part.value for part in node.values if isinstance(part, ast.Constant))
            if any("func.func" in str(piece) for piece in pieces):
                self.found.notes.append("The script builds its module as it runs: paste the text.")
        if not isinstance(text, str) or ("func" not in text and "module" not in text):
            return None
        if text not in self.modules and len(self.modules) < MAX_COMMANDS:
            start, end = self._span(node)
            for module in find_modules(code_page(text))[:1]:
                self.modules[text] = replace(
                    module, start=start, end=end, name=name or f"line {start + 1}"
                )
                self.found.modules.append(self.modules[text])
                self.functions.update(entry_points(module.content))
        return self.modules.get(text)

    def _subprocess(self, node: ast.List | ast.Tuple) -> None:
        first = self.constants.value(node.elts[0]) if node.elts else None
        if isinstance(first, str) and re.fullmatch(TOOLS, tool := base_name(first[-100:])):
            values = self.constants.value(node)
            words = tuple(
                Word(value if isinstance(value, str) else "...", quoted=True)
                for value in (values[1:] if isinstance(values, list) else ())
            )
            for command in interpret([self._invocation(tool, node, words)]):
                self._add(command)

    def _call(self, call: ast.Call) -> None:
        name = last_name(call.func)
        options = {keyword.arg: keyword.value for keyword in call.keywords}
        if name in ("compile_str", "compile_file", "set_flags") or "target_backends" in options:
            self._compile(name, call, options)
        elif name in ("append", "extend") and isinstance(call.func, ast.Attribute):
            owner = last_name(call.func.value)
            if owner in self.constants.names:
                added = ast.List(call.args) if name == "append" else next(iter(call.args), call)
                total = ast.BinOp(ast.Name(owner), ast.Add(), added)
                self.constants.names[owner] = self.constants.value(total)
        elif (function := self.aliases.get(name) or name) in self.functions and (
            function != name or not isinstance(call.func, ast.Name)
        ):
            self._run(function, call)

    def _compile(self, name: str, call: ast.Call, options: dict[str | None, ast.expr]) -> None:
        command = CompileCommand(self._invocation("iree-compile", call))
        first = next(iter(call.args), options.get("input_str") or options.get("input_file"))
        source = self.constants.value(first)
        module = self._module(source, first, None) if first else None
        if module:
            command.source = module.name
        elif name == "compile_file" and isinstance(source, str):
            command.source = base_name(source)
        words: list[Value] = []
        for backend in self._list(options.get("target_backends")):
            words.append(backend and f"--iree-hal-target-backends={backend}")
        if kind := options.get("input_type"):
            given = (
                last_name(kind) if isinstance(kind, ast.Attribute) else self.constants.value(kind)
            )
            words.append(given and f"--iree-input-type={str(given).lower()}")
        words += self._list(
            ast.List(call.args) if name == "set_flags" else options.get("extra_args")
        )
        if None in options or not all(isinstance(word, str) for word in words):
            command.notes.append("The script computes some flags as it runs: write them out.")
        texts = tuple(Word(word, quoted=True) for word in words if isinstance(word, str))
        for parsed in interpret([replace(command.call, words=texts)]):
            assert isinstance(parsed, CompileCommand)
            command.flags = parsed.flags
            command.notes += parsed.notes
        self._add(command)

    def _list(self, node: ast.expr | None) -> list[Value]:
        value = self.constants.value(node) if node else []
        return value if isinstance(value, list) else [value]

    def _run(self, function: str, call: ast.Call) -> None:
        run = RunCommand(self._invocation("iree-run-module", call), function=function)
        values = self._list(ast.List(call.args))
        arrays = [value for value in values if isinstance(value, Array)]
        if len(arrays) < len(values) or len(arrays) > 100:
            run.notes.append("The script computes its inputs as it runs: give them as --input=...")
        elif arrays:
            run.inputs = [array.as_input() for array in arrays]
            run.notes.append("Took the inputs from the script's NumPy expressions.")
            if any(array.values is None for array in arrays):
                run.notes.append("Some inputs are random or computed: kept the shapes, used ones.")
        self._add(run)

    def _add(self, command: CompileCommand | RunCommand) -> None:
        if len(self.found.commands) < MAX_COMMANDS:
            self.found.commands.append(command)
