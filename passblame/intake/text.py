"""A module's contents, read in pieces and brought to one form: UTF-8 with LF, or bytecode."""

import codecs
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from passblame.errors import RequestError
from passblame.model.data import open_source

Module = str | bytes | Path

BYTECODE = b"ML\xefR"
_PIECE = 1 << 20
_HEAD = 1 << 16
_OVERLAP = 64
_LONGEST_REPRODUCER = 4 << 20

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_OTHER_FILES = (
    (rb"\x1f\x8b|BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd", "a compressed file. Unpack it first"),
    (rb"PK\x03\x04.{26}module\.fb|....IREE", "a compiled .vmfb. Give the MLIR that it came from"),
    (rb"PK\x03\x04", "a zip archive (or a compiled .vmfb). Give the MLIR file itself"),
    (rb"\x08[\x01-\x10][\x12\x1a\x3a\x42]", "an ONNX model. Convert it with iree-import-onnx"),
    (rb"....TFL3", "a TensorFlow Lite model. Convert it to MLIR first"),
    (rb"\x93NUMPY", "a .npy array. Give it as an input"),
    (rb"IRPA\x00", "a parameter archive. Give it as parameters"),
)
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19\x1c-\x1f]")
_COMMENT = re.compile(r"//.*")
# What editors, chat and web pages add. None of it is valid MLIR outside a string.
_LITTER = {"\xa0": " ", "\u202f": " ", "\ufeff": "", "\u200b": "", "\x1a": ""}
_LITTER_OR_STRING = re.compile(rf'"[^"\\\n]*(?:\\.[^"\\\n]*)*"|[{"".join(_LITTER)}]')
_FENCE = re.compile(r"^[ \t]*```[\w+-]*[ \t]*$", re.MULTILINE)
# An attribute that names the devices, in the input's form or as a mid-pipeline global.
_OWN_TARGETS = re.compile(r"hal\.device\.targets\b|#hal\.device\.(?:target|alias|select)<")
_REPRODUCER = re.compile(r"mlir_reproducer|^// configuration:", re.MULTILINE)


def _as_latin_1(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("latin-1"), error.end


codecs.register_error("passblame-latin-1", _as_latin_1)


@dataclass(frozen=True)
class Skimmed:
    """What a module says about how to compile it."""

    has_targets: bool
    reproducer: str = ""
    """The part of a crash reproducer that holds its pipeline."""


def is_bytecode(module: Module) -> bool:
    return not isinstance(module, str) and _head(module).startswith(BYTECODE)


def skim(module: Module, field: str) -> Skimmed:
    """Reads the module once. Raises `RequestError` if it is empty or is no MLIR file at all."""
    noun = _noun(module, field)
    try:
        if isinstance(module, Path) and module.exists() and not module.is_file():
            what = "a folder" if module.is_dir() else "not a regular file"
            raise RequestError(f"{noun} is {what}.", field)
        if is_bytecode(module):
            return Skimmed(has_targets=_bytecode_has_targets(module))
        if problem := _not_text(module):
            raise RequestError(f"{noun} is {problem}.", field)
        return _skim_text(module, noun, field)
    except OSError as error:
        raise RequestError(f"{noun} cannot be read: {error.strerror}.", field) from None


def write(module: Module, path: Path) -> None:
    with path.open("wb") as out:
        for piece in _raw_pieces(module) if is_bytecode(module) else _encoded_pieces(module):
            out.write(piece)


def _skim_text(module: Module, noun: str, field: str) -> Skimmed:
    has_code = has_targets = has_comments = False
    reproducer = tail = ""
    for piece in _text_pieces(module):
        window = tail + piece
        if not has_code or _holds(window, ".device."):
            code = _COMMENT.sub("", window)
            has_comments = has_comments or code != window
            has_code = has_code or bool(code.strip())
            has_targets = has_targets or bool(_OWN_TARGETS.search(code))
        if reproducer and len(reproducer) < _LONGEST_REPRODUCER:
            reproducer += piece
        elif not reproducer and _holds(window, "_reproducer", "// configuration:"):
            # Weights can put the start of the file's metadata any number of pieces earlier.
            reproducer = "{-#\n" + window if _REPRODUCER.search(window) else ""
        # The unfinished last line goes with the next piece; a comment keeps its mark.
        line = window[window.rfind("\n") + 1 :]
        tail = ("//" if "//" in line[:_OVERLAP] else "") + line[-_OVERLAP:]
    if not has_code:
        raise RequestError(f"{noun} is empty{': it holds only comments' * has_comments}.", field)
    return Skimmed(has_targets, reproducer)


def _holds(piece: str, *words: str) -> bool:
    """Most of a large module is hexadecimal, where one character is much quicker to look for."""
    return any(word[0] in piece and word in piece for word in words)


def _bytecode_has_targets(module: Module) -> bool:
    """Bytecode keeps attribute names, and IREE's own attributes, as text."""
    tail = b""
    for piece in _raw_pieces(module):
        if re.search(_OWN_TARGETS.pattern.encode(), tail + piece):
            return True
        tail = piece[-_OVERLAP:]
    return False


def _not_text(module: Module) -> str | None:
    if isinstance(module, str):
        start = module[:_HEAD]
        if start.startswith(("ML\xefR", "ML\ufffdR")):
            return "MLIR bytecode that was read as text. Give it as a file"
    else:
        head = _head(module)
        for magic, what in _OTHER_FILES:
            if re.match(magic, head, re.DOTALL):
                return what
        start = head.decode(_encoding(head), errors="replace")
    # A stray control character is the parser's to report, with its line.
    controls = len(_CONTROL.findall(start))
    undecoded = start.count("\ufffd")
    if controls > len(start) / 50 or undecoded > len(start) / 3:
        return "a binary file, not MLIR text or bytecode"
    return None


def _encoding(head: bytes) -> str:
    for mark, encoding in _MARKS:
        if head.startswith(mark):
            return encoding
    # MLIR is nearly all ASCII, so in UTF-16 every other byte is zero.
    pairs = len(head) // 2
    even, odd = head[0::2].count(0), head[1::2].count(0)
    if odd > pairs / 2 and even <= pairs / 50:
        return "utf-16-le"
    if even > pairs / 2 and odd <= pairs / 50:
        return "utf-16-be"
    return "utf-8"


def _text_pieces(module: Module) -> Iterator[str]:
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    for piece in _decoded_pieces(module):
        yield _without_litter(newlines.decode(piece))
    yield newlines.decode("", final=True)


def _decoded_pieces(module: Module) -> Iterator[str]:
    if isinstance(module, str):
        yield from (module[start : start + _PIECE] for start in range(0, len(module), _PIECE))
        return
    encoding = _encoding(_head(module))
    errors = "passblame-latin-1" if encoding == "utf-8" else "replace"
    decoder = codecs.getincrementaldecoder(encoding)(errors)
    yield from map(decoder.decode, _raw_pieces(module))
    yield decoder.decode(b"", final=True)


def _without_litter(piece: str) -> str:
    """Every line keeps its number, so locations still match the reporter's file."""
    if _holds(piece, "```"):
        piece = _FENCE.sub("", piece)
    if any(character in piece for character in _LITTER):
        piece = _LITTER_OR_STRING.sub(lambda found: _LITTER.get(found[0], found[0]), piece)
    return piece


def _encoded_pieces(module: Module) -> Iterator[bytes]:
    return (piece.encode(errors="replace") for piece in _text_pieces(module))


def _raw_pieces(module: Module) -> Iterator[bytes]:
    assert not isinstance(module, str)
    with open_source(module) as stream:
        yield from iter(lambda: stream.read(_PIECE), b"")


def _head(module: bytes | Path) -> bytes:
    with open_source(module) as stream:
        return stream.read(_HEAD)


def _noun(module: Module, field: str) -> str:
    noun = "The control module" if field == "control" else "The module"
    return f"{noun} {module.name[:80]!r}" if isinstance(module, Path) else noun
