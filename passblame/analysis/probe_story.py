"""Picks the difference that led to the failure, and puts it into words."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise

from passblame.model.findings import Finding, Kind
from passblame.model.probes import Deviation, ProbeRole, Sightings

_WORD = 1 << 32
_LONG = 1 << 64


@dataclass(frozen=True)
class Story:
    origin: Deviation
    """Where the value first differs."""
    use: Deviation | None
    """Where a wrong value leaves the program. None if it only changes the path."""
    link: str | None
    """How that gives a number in the runtime's error."""
    alongside: int
    """How many other values differ at the origin."""

    @property
    def summary(self) -> str:
        origin = self.origin
        noun = "result" if origin.role is ProbeRole.RESULT else "argument"
        what = f"64-bit {noun}s" if _joined_at(origin) is not None else f"{noun} {origin.index}"
        if origin.callee and origin.role is not ProbeRole.OPERAND:
            deed = f"garbles {what} in the call to @{origin.callee}"
        else:
            deed = f"gives a wrong value to {_slot(origin)}"
        place = f" ({origin.location})" if origin.location else ""
        return f"IREE's runtime {deed}{place}; the compiler's passes are right."

    @property
    def message(self) -> str:
        origin = self.origin
        given, got = _shown(origin, origin.expected), _shown(origin, origin.observed)
        return f"{_slot(origin)} should be {given}, and in the run it is {got}"

    def finding(self, function: str) -> Finding:
        origin = self.origin
        values: list[int | str] = [
            _shown(origin, value) if origin.reference else value
            for value in (origin.expected, origin.observed)
        ]
        return Finding(
            Kind.RUNTIME_VALUE,
            _slot(origin),
            expected=values[0],
            observed=values[1],
            derivation="the compiler's last IR passes the expected value, on the same inputs",
            message=self.message,
            op="vm.call" if origin.callee else origin.op,
            location=origin.location,
            function=function,
            rule="runtime-value-differs",
        )

    def sentences(self) -> list[str]:
        """From the first wrong value to the failure."""
        origin, use = self.origin, self.use
        first = "Values were logged inside the run, and this is the first that differs from the IR"
        said = [f"{first}{self._others()}.", *_joined_words(origin)]
        if use is None:
            return [*said, "From there the run takes a path that the IR does not."]
        link = f", which gives {self.link}" if self.link else ""
        place = f" ({use.location})" if use.location else ""
        if use is origin:
            return [*said, *([f"That gives {self.link}."] if self.link else [])]
        if _same_value(origin, use):
            what = "null" if use.reference and not use.observed else "value"
            return [*said, f"That {what} became {_slot(use)}{place}{link}."]
        got, given = _shown(use, use.observed), _shown(use, use.expected)
        return [*said, f"After that, {_slot(use)}{place} is {got} instead of {given}{link}."]

    def _others(self) -> str:
        count = self.alongside
        verb = "other value there differs" if count == 1 else "other values there differ"
        return f"; {count} {verb} too" if count else ""


def story_of(comparison: Sightings, numbers: Mapping[str, int], function: str) -> Story | None:
    """None if nothing differs, or if no difference was seen to have an effect.

    `numbers` are those in the runtime's error, and `function` is the entry point.
    """
    differences = comparison.differences
    uses = [
        difference
        for difference in differences
        if difference.role is ProbeRole.IMPORT
        or (difference.op, difference.function) == ("vm.return", function)
    ]
    if not differences or not (uses or comparison.parted):
        return None
    linked = ((use, link) for use in uses if (link := _link(use, numbers)))
    # A run that stops early was most likely stopped by the last thing that it was given.
    likeliest = uses[0 if comparison.finished else -1] if uses else None
    use, link = next(linked, (likeliest, None))
    first = [d for d in differences if d.visit == differences[0].visit]
    origin = next((d for d in first if use and _same_value(d, use)), first[0])
    return Story(origin, use, link, len(first) - 1)


def _same_value(one: Deviation, other: Deviation) -> bool:
    return all(
        getattr(one, part) == getattr(other, part) for part in ("reference", "expected", "observed")
    )


def _link(use: Deviation, numbers: Mapping[str, int]) -> str | None:
    if use.reference:
        return None
    # Small numbers match by chance.
    telling = {key: n for key, n in numbers.items() if n not in (0, use.expected)}
    for key, number in telling.items():
        if (number - use.observed) % _LONG == 0:
            return f"the {key.replace('_', ' ')} in the error, {number}"
    for key, number in telling.items():
        for name, other in use.others:
            if name.endswith(("length", "offset")) and (number - use.observed - other) % _LONG == 0:
                sum_ = f"{use.observed} + the {name.replace('_', ' ')} {other} = {number}"
                return f"the {key.replace('_', ' ')} in the error: {sum_}"
    return None


def _joined_at(origin: Deviation) -> int | None:
    """The position of two neighbouring values that are the halves of the wrong 64-bit one."""
    high, low = divmod(origin.observed, _WORD)
    pairs = list(pairwise(origin.passed))
    if origin.role is ProbeRole.IMPORT or not high or (low, high) not in pairs:
        return None
    return pairs.index((low, high))


def _joined_words(origin: Deviation) -> list[str]:
    if (index := _joined_at(origin)) is None:
        return []
    high, low = divmod(origin.observed, _WORD)
    return [
        f"{origin.observed} (0x{origin.observed:_X}) is {high} * 2^32 + {low}: the runtime joined "
        f"the {low} and the {high} that were passed in positions {index} and {index + 1} into one."
    ]


def _slot(difference: Deviation) -> str:
    index, op = difference.index, difference.op
    if difference.role is ProbeRole.IMPORT:
        name = (difference.name or "").replace("_", " ")
        return f"the {name} of {op}" if name else f"argument {index} of {op}"
    if difference.role is ProbeRole.BLOCK_ARGUMENT:
        return f"block argument {index} after a {op} in @{difference.function}"
    if difference.callee:
        return f"{'result' if difference.role is ProbeRole.RESULT else 'argument'} {index} of @{op}"
    return f"operand {index} of a {op} in @{difference.function}"


def _shown(difference: Deviation, value: int) -> str:
    if not difference.reference:
        return str(value)
    article = "an" if difference.reference[0] in "aeiou" else "a"
    return f"{article} {difference.reference}" if value else "null"
