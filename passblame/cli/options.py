"""The options that make up a request, shared by `bisect` and `submit`."""

import argparse
import shlex
import sys
from collections.abc import Callable, Mapping, Sequence
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any

from passblame.cli.console import complain
from passblame.errors import RequestError
from passblame.request import (
    COMPARISON,
    DEFAULT_REDUCE_SECONDS,
    DEFAULT_RELEASE,
    DEFAULT_TIMEOUT,
    LISTS,
    ONE_CALL,
    OPTIONS,
    THRESHOLDS,
    Request,
)

if TYPE_CHECKING:
    from passblame.reports import Report

_VALUE_OPTIONS = ("--input", "--expected-output", "--expected_output")
_CONTROL_FLAGS = "--control-flags"


class Once(argparse.Action):
    """For `--function`. Who gives it twice wants two calls, and must not get the second alone."""

    def __call__(
        self,
        parser: argparse.ArgumentParser,
        args: argparse.Namespace,
        value: Any,
        option_string: str | None = None,
    ) -> None:
        if getattr(args, self.dest) is not None:
            parser.error(f"--function is given twice. {ONE_CALL.removesuffix('.')}")
        setattr(args, self.dest, value)


def add_comparison_options(parser: "argparse._ActionsContainer") -> None:
    for name in COMPARISON:
        kind: dict[str, Any] = {"type": float, "metavar": "X"}
        parser.add_argument(
            f"--{name}",
            f"--{name.replace('_', '-')}",
            **(kind if name in THRESHOLDS else {"choices": ["approximate", "exact"]}),
            help=OPTIONS[name].metadata["description"].replace("`", "").lower().rstrip("."),
        )


def add_control_options(add: Callable[..., object]) -> None:
    add(
        _CONTROL_FLAGS,
        action="extend",
        type=_words,
        metavar="FLAGS",
        help="flags under which it works; they go on top of the others, unless they name a target",
    )
    add("--control-iree", metavar="VERSION", help="a release on which it works")


def joined_control_flags(words: Sequence[str]) -> list[str]:
    """argparse would take the flags that follow the option for options of its own."""
    joined: list[str] = []
    for word in words:
        if joined[-1:] == [_CONTROL_FLAGS]:
            joined[-1] += f"={word}"
        else:
            joined.append(word)
    return joined


def add_report_options(add: Callable[..., object]) -> None:
    add("--no-fetch", action="store_true", help="do not ask GitHub for files or a commit's date")
    add(
        "--report-date",
        type=_day,
        metavar="YYYY-MM-DD",
        help="when the report was filed, for one that names no release",
    )


def add_request_options(parser: argparse.ArgumentParser) -> None:
    """Parse with `parse_args`, which takes what follows `--` as `iree-compile`'s flags."""
    parser.allow_abbrev = False
    parser.add_argument(
        "module", nargs="?", metavar="MODULE", help="MLIR text or bytecode; - for standard input"
    )
    add = parser.add_argument_group("how it was compiled and run").add_argument
    add("--iree", metavar="VERSION", help=f"the IREE release (default: {DEFAULT_RELEASE})")
    add(
        "--candidates",
        action="append",
        metavar="V,V",
        help="releases to try in turn; the first that shows the failure is analysed",
    )
    add("--function", action=Once, metavar="NAME", help="the entry point (default: all of them)")
    add(
        "--input",
        action="append",
        dest="inputs",
        metavar="V",
        help='an argument, as for iree-run-module: "2x2xf32=1 2 3 4", @x.npy; repeat for each',
    )
    add(
        "--expected-output",
        "--expected_output",
        action="append",
        dest="expected_outputs",
        metavar="V",
        help="a result that the run should give; repeat for each",
    )
    add(
        "--parameters",
        action="append",
        metavar="[SCOPE=]FILE",
        help="weights, as an .irpa, .gguf or .safetensors file",
    )
    add("--symptom", metavar="TEXT", help="what you saw: an error, crash, hang or wrong values")
    add("--pass-pipeline", metavar="PIPELINE", help="bisect this pass list under iree-opt instead")
    add("--report", metavar="FILE", help="read the request from a bug report; options override it")
    add_report_options(add)
    add_comparison_options(parser.add_argument_group("how expected outputs are compared"))

    add = parser.add_argument_group("what to do").add_argument
    add("--no-run", action="store_false", dest="run", default=None, help="compile and check only")
    add(
        "--timeout",
        type=float,
        metavar="SECONDS",
        help=f"the limit for each compile or run (default: {DEFAULT_TIMEOUT:.0f})",
    )
    switch: dict[str, Any] = {"action": "store_true", "default": None}
    add("--releases", **switch, help="find the releases that broke it and fixed it")
    add("--workarounds", **switch, help="try flags that may avoid the failure")
    add("--reduce", **switch, help="shrink it to a minimal request with the same fault")
    add("--sweep", **switch, help="reduce, then vary sizes, types and the target")
    add(
        "--reduce-seconds",
        type=float,
        metavar="SECONDS",
        help=f"the time budget for each of those two (default: {DEFAULT_REDUCE_SECONDS:.0f})",
    )
    add(
        "--also-target",
        action="append",
        dest="also_targets",
        metavar="TARGET",
        help="repeat the analysis for llvm-cpu, vmvx, cuda, rocm[:gfx942], vulkan-spirv, ...",
    )
    add("--control", metavar="MODULE", help="a working twin to compare the module with")
    add_control_options(add)


def parse_args(parser: argparse.ArgumentParser, argv: Sequence[str]) -> argparse.Namespace:
    """argparse cannot take `--input -1.5e3`, nor a list after `--` once MODULE has been seen."""
    ours: list[str] = []
    words = iter(argv)
    for word in words:
        if word == "--":
            break
        value = next(words, None) if word in _VALUE_OPTIONS else None
        if value is not None and value.startswith("--"):
            parser.error(f"argument {word}: expected one argument")
        ours.append(word if value is None else f"{word}={value}")
    args, unknown = parser.parse_known_args(joined_control_flags(ours))
    if unknown:
        hint = ""
        if unknown[0].startswith(("--iree-", "--mlir-", "--compile-")):
            hint = ". Flags for iree-compile go last, after --"
        elif not unknown[0].startswith("-") and (args.inputs or args.expected_outputs):
            hint = '. A value with spaces needs quotes: --input="2xi32=1 2"'
        parser.error(f"unrecognized arguments: {' '.join(unknown)[:200]}{hint}")
    args.flags = list(words)
    return args


def request_from(args: argparse.Namespace) -> Request:
    """Files are only named here, not read. Raises `RequestError`."""
    if [args.module, args.control, args.report].count("-") > 1:
        raise RequestError("Standard input can stand for only one file.")
    if args.module is None and args.report is None:
        raise RequestError("Give a MODULE, or a bug report with --report FILE.", "module")
    if args.report is None:
        return Request(**_given(args, {}))
    from passblame.reports import Stated, merge

    report = read_report_file(args.report, args)
    merged = merge(report, Stated("command line", _given(args, report.files)))
    request = merged.to_request()
    for note in merged.notes:
        complain(f"report: {note}")
    return request


def read_report_file(name: str, args: argparse.Namespace) -> "Report":
    from passblame.reports import read_report

    return read_report(_contents(name, "report"), filed=args.report_date, fetch=not args.no_fetch)


def _given(args: argparse.Namespace, attached: Mapping[str, bytes | Path]) -> dict[str, Any]:
    given = {name: getattr(args, name) for name in OPTIONS if name not in LISTS}
    files = _LocalFiles(attached)
    if args.inputs:
        given["inputs"] = [files.value(text, "inputs") for text in args.inputs]
    if args.expected_outputs:
        texts = args.expected_outputs
        given["expected_outputs"] = [files.value(text, "expected_outputs") for text in texts]
    if args.parameters:
        given["parameters"] = [files.parameters(text) for text in args.parameters]
    for name in ("also_targets", "candidates"):
        if lists := getattr(args, name):
            given[name] = [entry for text in lists for entry in text.split(",")]
    for name in ("module", "control"):
        if (path := getattr(args, name)) is not None:
            given[name] = _module(path, name)
    given |= {name: getattr(args, name, None) or None for name in ("flags", "control_flags")}
    given["files"] = files.by_name
    return {name: value for name, value in given.items() if value is not None}


def _words(text: str) -> list[str]:
    try:
        return shlex.split(text)
    except ValueError:
        raise argparse.ArgumentTypeError("a quotation mark is not closed") from None


def _day(text: str) -> date:
    try:
        return date.fromisoformat(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text[:40]!r} is not a date like 2025-01-31") from None


class _LocalFiles:
    """A request names its files without paths, so each path gets a name of its own."""

    def __init__(self, attached: Mapping[str, bytes | Path]) -> None:
        self.by_name = dict(attached)

    def value(self, text: str, field: str) -> str:
        from passblame.model.data import file_named, renamed

        name = file_named(text)
        return text if name is None else renamed(text, self._add(name, field))

    def parameters(self, text: str) -> str:
        scope, equals, name = text.partition("=")
        if not equals or Path(text).is_file():
            return self._add(text, "parameters")
        return f"{scope}={self._add(name, 'parameters')}"

    def _add(self, given: str, field: str) -> str:
        from passblame.intake.files import safe_name

        path = Path(given).expanduser()
        if given in self.by_name and not _exists(path):
            return given
        source = _file(path, field)
        name = next((name for name, known in self.by_name.items() if known == source), None)
        name = name or safe_name(path.name, self.by_name)
        self.by_name[name] = source
        return name


def _module(name: str, field: str) -> bytes | Path:
    return _contents(name, field) if name == "-" else _file(Path(name), field)


def _file(path: Path, field: str) -> bytes | Path:
    """A pipe, such as the shell's `<(...)`, can be read only once."""
    return path.absolute() if _exists(path) and path.is_file() else _read(path, field)


def _exists(path: Path) -> bool:
    try:
        return path.exists()
    except OSError:
        return False


def _contents(name: str, field: str) -> bytes:
    if name != "-":
        return _read(Path(name), field)
    if sys.stdin is None:
        raise RequestError("Standard input is closed.", field)
    return sys.stdin.buffer.read()


def _read(path: Path, field: str) -> bytes:
    try:
        if path.is_char_device() and path.name not in ("null", "stdin"):
            raise RequestError(f"{str(path)!r} is a device, not a file.", field)
        return path.read_bytes()
    except OSError as error:
        raise RequestError(
            f"{str(path)[:200]!r} cannot be read: {error.strerror}.", field
        ) from None
