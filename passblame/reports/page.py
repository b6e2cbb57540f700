"""A report as plain lines, each of which knows the code block that it lies in."""

import codecs
import html
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
# What browsers, editors and terminals leave in pasted text.
_LITTER = re.compile(
    r"\x1b\[[0-9;]{0,20}[mK]|[\x00-\x08\x0e-\x1f\u200b-\u200f\u2060\ufeff\xad\ud800-\udfff]"
)
_ODD_SPACE = re.compile(r"[\xa0\u2000-\u200a\u202f\u3000]")
_LINE_END = re.compile(r"\r\r\n|\r\n?|[\n\x0b\x0c\x85\u2028\u2029]")
_QUOTE = re.compile(r" {0,3}(?!>>>(?: |$))> ?")  # Not Python's prompt.
_OPENING = re.compile(r"(`{3,}+|~{3,}+)[ \t]*+([^`]*+)$")
_HTML_CODE = re.compile(r"<pre\b[^<>]{0,200}>(?:<code\b[^<>]{0,200}>)?", re.IGNORECASE)
_HTML_CODE_END = re.compile(r"(?:</code>)?</pre>", re.IGNORECASE)
_WRAPPER = re.compile(r"</?(?:details|summary|p|br|b|i|em|strong)(?: open| ?/)?>", re.IGNORECASE)
_INFO = re.compile(r"[\w+#.-]*+(?:[ :]++[\w\"'=.-]++)?\s*+")


@dataclass(frozen=True, eq=False)
class CodeBlock:
    tag: str = ""
    file: str | None = None
    """Its name, where the block is an attached file."""


@dataclass
class Page:
    lines: list[str] = field(default_factory=list)
    blocks: list[CodeBlock | None] = field(default_factory=list)

    def add(self, line: str, block: CodeBlock | None) -> None:
        self.lines.append(line)
        self.blocks.append(block)

    def continues(self, index: int) -> bool:
        """Whether there is a line at `index`, with no fence between it and the line before."""
        return 0 < index < len(self.lines) and self.blocks[index] is self.blocks[index - 1]


def decode(data: str | bytes) -> str:
    """Text with LF line ends, whatever it was saved as."""
    text = data if isinstance(data, str) else _decoded(data)
    if not text.replace("\n", "").replace("\t", "").isprintable():
        text = _LINE_END.sub("\n", _ODD_SPACE.sub(" ", _LITTER.sub("", text)))
    return "\n".join(line.rstrip() for line in text.split("\n"))


def code_page(text: str, tag: str = "", file: str | None = None) -> Page:
    lines = text.split("\n")
    return Page(lines, [CodeBlock(tag, file)] * len(lines))


def markdown_page(text: str) -> Page:
    """More lenient than Markdown: people glue fences to the text before and the code inside."""
    page = Page()
    lines = _unquoted(text.split("\n"))
    last_comment_end = text.count("\n", 0, text.rfind("-->")) if "-->" in text else -1
    for index, line in lines:
        if index <= last_comment_end and line.lstrip().startswith("<!--"):
            line = _after_comment(line, lines)
        if opening := _fence_opening(line):
            page.add(_WRAPPER.sub(" ", line[: opening.start()]), None)
            _read_fence(page, opening, lines)
        elif "<" in line and (pre := _HTML_CODE.search(line)):
            page.add(_WRAPPER.sub(" ", line[: pre.start()]), None)
            _read_pre(page, line[pre.end() :], lines)
        else:
            page.add(_WRAPPER.sub(" ", line) if "<" in line else line, None)
    return page


Lines = Iterator[tuple[int, str]]


def _decoded(data: bytes) -> str:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return data.decode(encoding, errors="replace")
    head = data[:4096]
    for zeros, encoding in ((head[1::2], "utf-16-le"), (head[0::2], "utf-16-be")):
        if zeros.count(0) > len(head) / 4:
            return data.decode(encoding, errors="replace")
    try:
        return data.decode()
    except UnicodeDecodeError:
        return data.decode("cp1252", errors="replace")


def _unquoted(lines: list[str]) -> Lines:
    """Takes off the marks of quoted replies. A lone `>` amid other lines may be code."""
    quoted = [">" in line and bool(_QUOTE.match(line)) for line in lines]
    for index, line in enumerate(lines):
        if quoted[index] and (
            index == 0 or not lines[index - 1].strip() or any(quoted[index - 1 : index + 2 : 2])
        ):
            for _ in range(8):
                if mark := _QUOTE.match(line):
                    line = line[mark.end() :]
        yield index, line


def _after_comment(line: str, lines: Lines) -> str:
    """Issue templates leave their sample versions and commands in HTML comments."""
    while "-->" not in line:
        _, line = next(lines, (0, "-->"))
    return line.partition("-->")[2]


def _fence_opening(line: str) -> re.Match[str] | None:
    if "`" not in line and "~" not in line:
        return None
    if (start := line.find("```")) < 0:
        start = len(line) - len(line.lstrip())
    opening = _OPENING.match(line, start)
    # Compilers underline with tildes.
    return None if opening and opening[1][0] == "~" and len(opening[1]) > 5 else opening


def _read_fence(page: Page, opening: re.Match[str], lines: Lines) -> None:
    fence, info = opening[1], opening[2]
    is_info = bool(_INFO.fullmatch(info))
    block = CodeBlock(re.split(r"[ :]", info.lower())[0] if is_info else "")
    if not is_info:
        page.add(info, block)
    for _, line in lines:
        text = line.rstrip()
        if text.endswith(fence) and (fence[0] == "`" or not text.strip(" \t~")):
            if last := text.rstrip(fence[0]).rstrip():
                page.add(last, block)
            break
        if text.lstrip().startswith(fence) and fence[0] == "`":
            # Either a closing fence with text after it, or the block before was left open.
            rest = text.lstrip().lstrip("`")
            if rest.isalpha():
                block = CodeBlock(rest.lower())
                continue
            page.add(_WRAPPER.sub(" ", rest), None)
            break
        if f"}}{fence}" in text:
            last, _, rest = text.partition(fence)
            page.add(last, block)
            page.add(rest, None)
            break
        page.add(line, block)
    page.add("", None)


def _read_pre(page: Page, first: str, lines: Lines) -> None:
    block = CodeBlock()
    for _, line in chain([(0, first)], lines):
        end = _HTML_CODE_END.search(line)
        if not re.fullmatch(r"\s*+</?code>\s*+", line):
            page.add(_unescaped(line[: end.start()] if end else line), block)
        if end:
            break
    page.add("", None)


def _unescaped(line: str) -> str:
    return re.sub(r"&#?\w{1,8};", lambda entity: html.unescape(entity[0]), line)
