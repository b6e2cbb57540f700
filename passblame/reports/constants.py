"""The values that a Python script's expressions have, as far as its syntax tree shows them."""

import ast
import math
import textwrap
from dataclasses import dataclass, field, replace
from typing import TypeGuard

_MOST_ELEMENTS = 4096
_ELEMENTS = {
    **{f"int{bits}": f"i{bits}" for bits in (8, 16, 32, 64)},
    **{f"uint{bits}": f"i{bits}" for bits in (8, 16, 32, 64)},
    **{f"float{bits}": f"f{bits}" for bits in (16, 32, 64)},
    **{"bfloat16": "bf16", "bool": "i1", "bool_": "i1", "int": "i64", "float": "f64"},
}
_KEEP_THEIR_TEXT = {"strip", "lstrip", "rstrip", "encode", "decode", "cleandoc", "str", "Path"}


@dataclass(frozen=True)
class Array:
    shape: tuple[int, ...]
    element: str
    values: tuple[float, ...] | None
    """One value stands for all. None where they are random."""

    def as_input(self) -> str:
        number = float if "f" in self.element else int
        values = " ".join(repr(number(value)).removesuffix(".0") for value in self.values or [1])
        return "".join(f"{extent}x" for extent in self.shape) + f"{self.element}={values}"


Value = str | int | float | list["Value"] | Array | None
"""None is any value that only running the script would tell."""


@dataclass
class ScriptNames:
    names: dict[str, Value] = field(default_factory=dict)
    budget: int = 30_000_000
    """Stops a script that doubles a string line after line."""

    def value(self, node: ast.expr | None) -> Value:
        try:
            value = self._value(node) if self.budget > 0 else None
        except (ArithmeticError, LookupError, RecursionError, TypeError, ValueError):
            return None
        return value

    def _value(self, node: ast.expr | None) -> Value:
        value = self._compute(node)
        self.budget -= len(value) * (1 if isinstance(value, str) else 20) if _sized(value) else 1
        if self.budget < 0 or (isinstance(value, int) and abs(value) > 2**64):
            raise OverflowError
        return value

    def _compute(self, node: ast.expr | None) -> Value:
        match node:
            case ast.Constant(bytes() as data):
                return data.decode(errors="replace")
            case ast.Constant(str() | int() | float() as constant):
                return constant
            case ast.Name(name):
                return self.names.get(name)
            case ast.List(elements) | ast.Tuple(elements):
                return self._values(elements)
            case ast.UnaryOp(ast.USub(), operand):
                number = self._value(operand)
                return -number if isinstance(number, int | float) else None
            case ast.JoinedStr(parts):
                texts = self._values(parts)
                return None if None in texts else "".join(map(str, texts))
            case ast.FormattedValue(inner, _, None):
                text = self._value(inner)
                return text if isinstance(text, str | int | float) else None
            case ast.BinOp(left, operator, right):
                return _combine(self._value(left), operator, self._value(right))
            case ast.Call():
                return self._call(node)
        return None

    def _values(self, nodes: list[ast.expr]) -> list[Value]:
        values: list[Value] = []
        for node in nodes:
            value = self._value(node.value if isinstance(node, ast.Starred) else node)
            values += (
                value if isinstance(node, ast.Starred) and isinstance(value, list) else [value]
            )
        return values

    def _call(self, call: ast.Call) -> Value:
        name = last_name(call.func)
        owner = self._value(call.func.value) if isinstance(call.func, ast.Attribute) else None
        arguments = self._values(call.args)
        subject = arguments[0] if owner is None and arguments else owner
        if isinstance(subject, str):
            return self._text_call(name, subject, arguments, call)
        named = [k.value for k in call.keywords if k.arg == "dtype"] + call.args
        element = next((_ELEMENTS[n] for n in map(last_name, named) if n in _ELEMENTS), None)
        size = [self._value(k.value) for k in call.keywords if k.arg in ("size", "shape")]
        array = _array(name, owner, size + [a for a in arguments if not isinstance(a, str)])
        return replace(array, element=element or array.element) if array else None

    def _text_call(self, name: str, text: str, arguments: list[Value], call: ast.Call) -> Value:
        match name, arguments:
            case "dedent", _:
                return textwrap.dedent(text)
            case "split", [] | [" "]:
                return list(text.split())
            case "replace", [str(old), str(new)] if text.count(old) * len(new) < self.budget:
                return text.replace(old, new)
            case "format", []:
                for keyword in call.keywords:
                    value, blank = self._value(keyword.value), f"{{{keyword.arg}}}"
                    self.budget -= len(text) + text.count(blank) * len(str(value))
                    if not isinstance(value, str | int | float) or self.budget < 0:
                        return None
                    text = text.replace(blank, str(value))
                return text.replace("{{", "{").replace("}}", "}")
        return text if name in _KEEP_THEIR_TEXT else None


def last_name(node: ast.expr) -> str:
    """`c` for `a.b.c`, for `a["c"]` and for `"c"`."""
    match node:
        case ast.Name(name) | ast.Attribute(_, name) | ast.Constant(str(name)):
            return name
        case ast.Subscript(_, ast.Constant(str(name))):
            return name
    return ""


def _sized(value: Value) -> TypeGuard[str | list[Value]]:
    return isinstance(value, str | list)


def _combine(left: Value, operator: ast.operator, right: Value) -> Value:
    match left, operator, right:
        case str(), ast.Add(), str():
            return left + right
        case list(), ast.Add(), list() | None:
            return left + (right if right is not None else [None])
        case None, ast.Add(), list():
            return [None, *right]
        case _, ast.Div(), str():
            return right  # A path, of which only the last part matters.
        case int(), ast.Add(), int():
            return left + right
        case int(), ast.Mult(), int():
            return left * right
        case Array(), _, int() | float():
            return replace(left, values=None)
    return None


def _array(function: str, owner: Value, arguments: list[Value]) -> Array | None:
    """What NumPy's usual constructors and methods give."""
    if isinstance(owner, Array):
        if function == "reshape":
            return _reshaped(owner, _shape(arguments))
        return owner if function in ("astype", "copy") else None
    match function, arguments:
        case "array" | "asarray" | "asdevicearray", [*_, Array() as array]:
            return array
        case "array" | "asarray", [data, *_]:
            return _literal(data)
        case "arange", _:
            steps = range(*_shape(arguments))
            return Array(
                (len(steps),), "i64", tuple(steps) if len(steps) <= _MOST_ELEMENTS else None
            )
        case "zeros" | "ones", [shape, *_]:
            return Array(_shape([shape]), "f64", (int(function == "ones"),))
        case "full", [shape, int() | float() as fill, *_]:
            return Array(_shape([shape]), "i64" if isinstance(fill, int) else "f64", (fill,))
        case "rand" | "randn" | "random" | "standard_normal", _:
            return Array(_shape(arguments), "f64", None)
        case _, [int() | float() as number] if function in _ELEMENTS:
            return Array((), _ELEMENTS[function], (number,))
    return None


def _shape(arguments: list[Value]) -> tuple[int, ...]:
    extents = arguments[0] if arguments and isinstance(arguments[0], list) else arguments
    while extents is arguments and extents and extents[-1] is None and len(extents) > 1:
        extents = extents[:-1]  # The element type, given by position.
    if len(extents) > 32 or not all(isinstance(extent, int) for extent in extents):
        raise ValueError
    return tuple(extent for extent in extents if isinstance(extent, int))


def _reshaped(array: Array, shape: tuple[int, ...]) -> Array:
    rest = math.prod(array.shape) // abs(math.prod(shape))
    return replace(array, shape=tuple(rest if extent == -1 else extent for extent in shape))


def _literal(data: Value) -> Array:
    shape, level = [], [data]
    while level and all(isinstance(item, list) for item in level):
        rows = [item for item in level if isinstance(item, list)]
        shape.append(len(rows[0]))
        if len(rows) * len(rows[0]) > _MOST_ELEMENTS or any(len(r) != shape[-1] for r in rows):
            raise ValueError
        level = [item for row in rows for item in row]
    numbers = tuple(item for item in level if isinstance(item, int | float))
    if len(numbers) != len(level) or not all(map(math.isfinite, numbers)):
        raise ValueError
    return Array(
        tuple(shape), "i64" if all(isinstance(n, int) for n in numbers) else "f64", numbers
    )
