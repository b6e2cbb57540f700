"""Reads the runtime's errors: what went wrong, with which numbers, and whose doing it is."""

import re
from dataclasses import dataclass

from passblame.verdict import Failure

_CODES = (
    "CANCELLED|UNKNOWN|INVALID_ARGUMENT|DEADLINE_EXCEEDED|NOT_FOUND|ALREADY_EXISTS"
    "|PERMISSION_DENIED|RESOURCE_EXHAUSTED|FAILED_PRECONDITION|ABORTED|OUT_OF_RANGE|UNIMPLEMENTED"
    "|INTERNAL|UNAVAILABLE|DATA_LOSS|UNAUTHENTICATED|DEFERRED|INCOMPATIBLE"
)
_STATUS = re.compile(rf"^(?:\S+:\d+: )?({_CODES})(?:; |$)(.*)", re.MULTILINE | re.DOTALL)
# What each caller adds on the way up. It changes with the release and the device.
_CONTEXT = re.compile(
    r"(?:^|; )(?:while (?:invoking|calling)|invoking function|creating (?:VM|run) context"
    r"|waiting on|parsing function|processing function|loading (?:bytecode|modules)"
    r"|resolving (?:module|dependencies)|parsing input|looking up|`\w+ func |\(null\)|stack:|$)"
)
_NUMBER = re.compile(r"([a-z_]+(?: [a-z_]+)?)(?:\(inc\))?=(-?\d+)\b")
_TOO_SMALL = re.compile(r"view byte length (\d+) exceeds backing buffer byte length (\d+)")
_BELOW_MINIMUM = re.compile(r"byte length (\d+) less than expected minimum (\d+)")
_WILD = 1 << 32

# One fault is worded differently by each release and by each layer that can catch it.
_FAMILIES = {
    "access outside a buffer": r"attempted to access an address",
    "view larger than its buffer": r"exceeds backing buffer|^printing results",
    "copy overlaps itself": r"source and target ranges",
}
_REFUSED_ARGUMENTS = re.compile(
    r"parsing function inputs|input list and function mismatch|looking up function"
    r"|(?:shape rank|shape dimension(?: \d+)?|element type|encoding) mismatch"
    r"|outputs specified but"
)
_NULL = re.compile(
    r"ref is null|null (?:ref|buffer)|is (?:NULL|null)|must not be null|no buffer"
    r"|indirect buffer reference slot|binding table (?:slot|entry)"
)
_PARAMETERS = (
    r"no parameter|parameter `.*` range|no provider registered|parameter (?:file|index)|IRPA"
)
_UNLOADED = "resolving dependencies for"
# A loader that misses an import passes the kernel on, as if it were for another processor.
_UNLINKED = r"no executable loader .*'(?:embedded|system)-"
_OBSTACLES = {
    _UNLINKED: "a kernel calls a function that the runtime does not have",
    r"bytecode version mismatch|version mismatch; have|module version|required module features"
    r"|function signature mismatch between|calling convention mismatch": (
        "the module does not fit this runtime's version"
    ),
    _PARAMETERS: "its parameter files are missing or do not fit",
    r"required import|unresolved import|required module .* not|import function .* not": (
        "it imports functions that the runtime does not have"
    ),
    r"sub-byte aligned element types|unhandled element type prefix": (
        "this release's iree-run-module cannot handle one of its element types"
    ),
    r"not found or unavailable|no driver|no devices? (?:found|specified)|executable format"
    r"|no executable loader|no variant|HAL device .* does not support": (
        "it needs a device or a CPU feature that this machine lacks"
    ),
    r"(?:malloc|calloc|realloc|mmap|alloc\w*|request)\b.* failed|out of memory"
    r"|unable to (?:allocate|reserve)|failed to allocate|thread creation failed": (
        "it ran out of memory"
    ),
}


@dataclass(frozen=True)
class RuntimeStatus:
    code: str
    cause: str
    """Without the runtime's source paths, call chain and backtrace."""
    text: str

    @property
    def message(self) -> str:
        return f"{self.code}; {self.cause}" if self.cause else self.code

    @property
    def numbers(self) -> dict[str, int]:
        """Keys are the runtime's own words, such as `offset`, `length` and `binding_length`."""
        found = {name.replace(" ", "_"): int(n) for name, n in _NUMBER.findall(self.cause)}
        if "adjusted_length" in found:
            found.setdefault("length", found["adjusted_length"])
        if view := _TOO_SMALL.search(self.cause):
            found |= {"length": int(view[1]), "buffer_byte_length": int(view[2])}
        if view := _BELOW_MINIMUM.search(self.cause):
            found |= {"length": int(view[2]), "buffer_byte_length": int(view[1])}
        return found

    @property
    def signature(self) -> str:
        """The numbers depend on the layout, which every release changes, so they are left out."""
        for family, wording in _FAMILIES.items():
            if re.search(wording, self.cause):
                wild = any(abs(number) >= _WILD for number in self.numbers.values())
                return f"run: {self.code}: {family}{', by over 4 GiB' * wild}"
        clause = re.sub(r"\(.*|;.*", "", self.cause)
        words = re.sub(r"0x[0-9a-fA-F]+|\d+", "N", clause).strip()
        return f"run: {self.code}: {words}".removesuffix(": ")

    @property
    def refuses_arguments(self) -> bool:
        return bool(_REFUSED_ARGUMENTS.search(self.text))

    @property
    def misses_a_buffer(self) -> bool:
        return bool(_NULL.search(self.cause))

    @property
    def refuses_parameters(self) -> bool:
        return bool(re.search(_PARAMETERS, self.cause)) or _UNLOADED in self.text

    @property
    def refuses_kernels(self) -> bool:
        return bool(re.search(_UNLINKED, self.cause))

    @property
    def obstacle(self) -> str | None:
        """Why the run says nothing about the module, where the machine or the request is short."""
        for wording, reason in _OBSTACLES.items():
            if re.search(wording, self.cause):
                return reason
        if _UNLOADED in self.text:
            return "a parameter file or a module that it depends on cannot be loaded"
        return None


def is_a_kernels(failure: Failure) -> bool:
    """Whether the run stopped because a CPU kernel returned an error status."""
    return bool(re.search(r"(?:entry point|dispatch kernel) returned", failure.message))


def read_status(stderr: str) -> RuntimeStatus | None:
    found = _STATUS.search(stderr)
    if not found:
        return None
    cause = _CONTEXT.split(found[2].partition("\n")[0].rstrip(), maxsplit=1)[0].rstrip("; ")
    cause = re.sub(r"=@\S+?\.bin|(?<=unavailable): #.*", "", cause)
    return RuntimeStatus(found[1], cause if len(cause) <= 400 else cause[:397] + "...", found[2])
