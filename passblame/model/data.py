"""`iree-run-module`'s syntax for inputs and expected outputs.

It is read a little more widely than the tool reads it (`2xi1=1 0`, `4xi4=1 2 3 4`,
`2xcomplex<f32>=1+2j 0`), and a little more strictly where the tool would misread in silence
(`2xi32=1.5`, `2xf32=1;2`).
"""

import io
import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import BinaryIO

from passblame.errors import RequestError
from passblame.model import npy
from passblame.model.elements import Element, Family, pack, runtime_element
from passblame.model.literals import parse_code, parse_decimals, parse_float, parse_integer

SMALL = 64 * 1024
"""The most bytes that `Datum.data` holds."""
_CHUNK = 3 << 20  # A whole number of elements of every width.
_WORTH_NUMPY = 20_000  # Fewer numbers are read in less time than it takes to load.
IGNORED = "(ignored)"
_NULLS = ("(null)", IGNORED)
_TYPE = re.compile(r"((?:[0-9]{1,19}x){0,128})x?(.*)", re.DOTALL)

Source = bytes | Path
Locate = Callable[[str], Source]
"""Finds the file that a value names, or raises `ValueError` with the cause."""


@dataclass(frozen=True)
class Extent:
    """Where a tensor's packed contents are."""

    source: Source
    offset: int
    size: int

    def chunks(self) -> Iterator[bytes]:
        with open_source(self.source) as stream:
            stream.seek(self.offset)
            for start in range(0, self.size, _CHUNK):
                yield stream.read(min(_CHUNK, self.size - start))


@dataclass(frozen=True)
class Datum:
    """A tensor, a bare scalar, or null (where every field is None)."""

    shape: tuple[int, ...] | None = None
    element: str | None = None
    """As MLIR spells it. `i1` takes a byte for each element."""
    data: bytes | None = None
    """The packed little-endian contents, when they are at most 64 KiB."""
    splat: bytes | None = None
    """One element, when all are equal. One narrower than a byte is in the low bits."""
    scalar: int | float | None = None
    storage: bool = False
    """Written with `&`: the function gets the buffer without its shape."""
    extent: Extent | None = field(default=None, compare=False, repr=False)
    """The contents at any size; None for a splat that was written as one."""

    @property
    def element_type(self) -> Element:
        element = runtime_element(self.element or "")
        assert element, "only a tensor has an element type"
        return element

    @property
    def count(self) -> int:
        return math.prod(self.shape or ())

    @property
    def size(self) -> int:
        """The bytes of a tensor's buffer."""
        return self.element_type.size(self.count) if self.element else 0

    @property
    def type(self) -> str:
        """Such as `2x3xf32`."""
        return "x".join([*map(str, self.shape or ()), self.element or ""])

    def chunks(self) -> Iterator[bytes]:
        """A tensor's packed contents, a few megabytes at a time."""
        if self.extent:
            yield from self.extent.chunks()
            return
        pattern = _eight(self.element_type, self.splat or b"")
        for start in range(0, self.size, _CHUNK):
            length = min(_CHUNK, self.size - start)
            yield (pattern * (length // len(pattern) + 1))[:length]


def parse_values(texts: Sequence[str], folder: Path) -> tuple[Datum, ...]:
    """The values of a whole list, in which `+file` goes on where the last read of it ended."""
    reader = ValueReader(lambda name: folder / name)
    return tuple(value for text in texts for value in reader.read(text))


def are_equal(ones: Sequence[Datum], others: Sequence[Datum]) -> bool:
    """Bit for bit."""
    return len(ones) == len(others) and all(
        (one.type, one.scalar) == (other.type, other.scalar)
        and (not one.element or all(map(bytes.__eq__, one.chunks(), other.chunks())))
        for one, other in zip(ones, others, strict=True)
    )


def file_named(text: str) -> str | None:
    """The file that a value reads, if it reads one."""
    text = _bare(text)
    # `*8=ff` is a tensor of opaque bytes, and `2xf32=+1 +2` holds numbers.
    whole = text.startswith(("@", "+", "*")) and not re.match(r"\*\d+=", text)
    reference = text if whole else text.partition("=")[2].lstrip()
    if not whole and not reference.startswith(("@", "+")):
        return None
    if reference[0] == "+" and _scalar(re.split(r"[\s,]", reference, maxsplit=1)[0]) is not None:
        return None
    return reference[1:] or None


def renamed(text: str, name: str) -> str:
    """The same value, read from a file of another name."""
    return _bare(text).removesuffix(file_named(text) or "") + name


def open_source(source: Source) -> BinaryIO:
    return io.BytesIO(source) if isinstance(source, bytes) else source.open("rb")


class ValueReader:
    """Reads the values of one list in order, and remembers its place in each file."""

    def __init__(self, locate: Locate, part: str = "inputs") -> None:
        self._locate = locate
        self._part = part
        self._positions: dict[str, int] = {}

    def read(self, text: str) -> tuple[Datum, ...]:
        try:
            return self._read(_bare(text))
        except ValueError as error:
            cause = str(error)
        except OSError as error:
            cause = f"its file cannot be read ({error.strerror})"
        noun = "input" if self._part == "inputs" else "expected output"
        raise RequestError(f"The {noun} {_quoted(text)} cannot be used: {cause}.", self._part)

    def _read(self, text: str) -> tuple[Datum, ...]:
        name = file_named(text)
        if not text:
            raise ValueError("it is empty")
        if text in _NULLS:
            return (Datum(),)
        if name and text[1:] == name:
            return self._arrays(name, mode=text[0])
        if "=" not in text and (scalar := _scalar(text)) is not None:
            return (Datum(scalar=scalar),)
        head, _, body = text.removeprefix("&").partition("=")
        shape, element = parse_type(head.strip())
        if name:
            mode = body.lstrip()[0]
            value = _stored(shape, element, self._take(name, element.size(math.prod(shape)), mode))
        else:
            value = _written(shape, element, body)
        return (replace(value, storage=text.startswith("&")),)

    def _take(self, name: str, size: int, mode: str) -> Extent:
        source = self._locate(name)
        start = 0 if mode == "@" else self._positions.get(name, 0)
        with open_source(source) as stream:
            if start == 0 and name.endswith(".npy") and stream.read(6) == npy.MAGIC:
                raise ValueError(f"a .npy file has its own shape and type, so write only @{name}")
            left = stream.seek(0, io.SEEK_END) - start
        if left < size:
            raise ValueError(f"it needs {size} bytes, and the file has {left}")
        self._positions[name] = start + size
        return Extent(source, start, size)

    def _arrays(self, name: str, mode: str) -> tuple[Datum, ...]:
        source = self._locate(name)
        values: list[Datum] = []
        with open_source(source) as stream:
            end = stream.seek(0, io.SEEK_END)
            stream.seek(0)
            if not name.endswith((".npy", ".npz")) and stream.read(6) != npy.MAGIC:
                raise ValueError(f"raw bytes need a shape and a type, as in 2x3xf32=@{name}")
            stream.seek(0 if mode == "@" else self._positions.get(name, 0))
            while stream.tell() < end if mode == "*" else not values:
                header = npy.read_header(stream)
                self._positions[name] = stream.tell()
                extent = self._take(name, header.size, "+")
                if not header.is_plain:
                    extent = Extent(header.plain(stream.read(header.size)), 0, header.size)
                values.append(_stored(header.shape, header.element, extent))
                stream.seek(self._positions[name])
        return tuple(values)


def parse_type(text: str) -> tuple[tuple[int, ...], Element]:
    """Reads `2x3xf32`. Raises `ValueError` with the cause."""
    match = _TYPE.fullmatch(text)
    assert match
    element = runtime_element(match[2])
    if element:
        return tuple(int(dim) for dim in match[1].split("x")[:-1]), element
    if "?" in text:
        raise ValueError("a dynamic dimension needs its real size in place of ?")
    if inner := re.fullmatch(r"tensor<(.{1,60})>", text):
        raise ValueError(f"write its type as {inner[1]}, without tensor<>")
    if match[1] and match[2]:
        raise ValueError(f"{_quoted(match[2])} is not an element type, as f32, i8 or bf16 is")
    raise ValueError("write a shape, a type and elements, as in 2x3xf32=1 2 3 4 5 6, or @file.npy")


def _written(shape: tuple[int, ...], element: Element, body: str) -> Datum:
    words = body.replace("[", " ").replace("]", " ").replace(",", " ").split()
    count = math.prod(shape)
    if raw := _hexadecimal(words, element, count):
        if len(words) > 1 or not _splat_of([raw], element, 8 * len(raw) // element.bits):
            raw = raw if len(words) > 1 else _repeated(raw, element.size(count))
            return _stored(shape, element, Extent(raw, 0, len(raw)))
        code = int.from_bytes(raw, "little") % (1 << element.bits)
    elif len(words) <= 1:
        code = _encoded(words[0], element) if words else 0
    elif len(words) == count:
        return _stored(shape, element, Extent(_packed(words, element), 0, element.size(count)))
    else:
        raise ValueError(f"its shape has {count} elements, and {len(words)} are given")
    data = pack([code] * count, element.bits) if element.size(count) <= SMALL else None
    return Datum(shape, element.name, data, pack([code], element.bits))


def _packed(words: list[str], element: Element) -> bytes:
    if element.family is Family.FLOAT and len(words) > _WORTH_NUMPY:
        with suppress(ValueError, ArithmeticError):  # The long way names the word at fault.
            return parse_decimals(words, element)
    known = {word: _encoded(word, element) for word in dict.fromkeys(words)}
    return pack(map(known.__getitem__, words), element.bits)


def _hexadecimal(words: list[str], element: Element, count: int) -> bytes | None:
    """The runtime reads the types that it has no parser for as bytes in hexadecimal."""
    numeric = element.family in (Family.INTEGER, Family.UNSIGNED, Family.FLOAT)
    if numeric and element.bits >= 8:
        return None
    digits = re.compile(f"[0-9a-fA-F]{{{2 * element.size(1)}}}")
    if len(words) not in (1, element.size(count) // element.size(1)):
        return None
    return bytes.fromhex("".join(words)) if all(map(digits.fullmatch, words)) else None


def _repeated(byte: bytes, size: int) -> bytes:
    if size > _CHUNK:
        raise ValueError("a pattern that long needs a file")
    return byte * size


def _encoded(word: str, element: Element) -> int:
    try:
        return parse_code(word, element)
    except ValueError:
        raise ValueError(f"{_quoted(word)} is not a value of type {element.name}") from None


def _stored(shape: tuple[int, ...], element: Element, extent: Extent) -> Datum:
    data = b"".join(extent.chunks()) if extent.size <= SMALL else None
    splat = _splat_of(extent.chunks(), element, math.prod(shape))
    return Datum(shape, element.name, data, splat, extent=extent)


def _splat_of(chunks: Iterable[bytes], element: Element, count: int) -> bytes | None:
    """The one element that fills the contents, if one does."""
    first, left = None, count * element.bits
    for chunk in chunks:
        code = int.from_bytes(chunk[: element.size(1)], "little") % (1 << element.bits)
        first = first or pack([code], element.bits)
        pattern = _eight(element, first)
        filled = pattern * (len(chunk) // len(pattern) + 1)
        whole, spare = divmod(min(left, 8 * len(chunk)), 8)
        if chunk[:whole] != filled[:whole]:
            return None
        if spare and (chunk[whole] ^ filled[whole]) % (1 << spare):
            return None
        left -= 8 * len(chunk)
    return first


def _eight(element: Element, splat: bytes) -> bytes:
    """Eight elements, which fill whole bytes at any width."""
    return pack([int.from_bytes(splat, "little")] * 8, element.bits)


def _scalar(text: str) -> int | float | None:
    # 0xf32 is an empty tensor, though it reads as a number too.
    if text.startswith("0x") and runtime_element(text.rpartition("x")[2]):
        return None
    try:
        return parse_float(text) if "." in text else parse_integer(text)
    except ValueError:
        try:
            return parse_float(text)
        except ValueError:
            return None


def _bare(text: str) -> str:
    """Shell quotes survive in values pasted from a command line."""
    text = text.strip()
    return text[1:-1].strip() if len(text) > 1 and text[0] == text[-1] in "'\"" else text


def _quoted(text: str) -> str:
    return repr(text if len(text) <= 60 else text[:57] + "...")
