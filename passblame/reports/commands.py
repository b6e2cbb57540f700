"""What a call of `iree-compile` or `iree-run-module` asks for."""

import difflib
import math
import re
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from passblame.compiler.flags import name_of
from passblame.compiler.flags.policy import Effect, effect_of
from passblame.reports.shell import Invocation, Word
from passblame.request import COMPARISON, ONE_CALL, THRESHOLDS

_FLAG = re.compile(r"--?([A-Za-z][\w.,-]*+)(?:=(.*))?", re.DOTALL)
_SOURCE = re.compile(r".*\.(?:mlir|mlirbc|bc|txt|ir)|%s|-|/dev/stdin", re.DOTALL)
MODULE_FILE = re.compile(r"(?<![\w.+-])[\w+-][\w.+-]{0,100}\.mlir(?:bc)?\b")
_NUMBERS = re.compile(r"[-+\[\]\d.,e]++|nan|-?inf")
_ENGLISH = re.compile(
    r"(?:and|or|but|then|with|which|that|it|I|to|on|in|is|as|for|the|a|so|when|gives?|followed"
    r"|fails?|works?|crash\w*|aborts?|hangs?|prints?|returns?|produces?|succeeds?|\(\w*)\W*"
)
_UNSET = re.compile(r"\$[\w{(]|%\w+%|^\{\w+\}$|^<.*>$|^\.\.\.$|^\u2026$")
_RUN_FLAGS = {
    "function": "function",
    "entry_function": "function",
    "input": "input",
    "function_input": "input",
    "expected_output": "expected_output",
    "module": "module",
    "module_file": "module",
    "parameters": "parameters",
    **{name: name for name in COMPARISON},
}
# The runtime's other flags. They choose the device, or what is printed and measured.
_RUN_SETTINGS = re.compile(
    r"(?:device|driver|task|cuda|hip|vulkan|metal|amdgpu|output|print|trace|benchmark|batch|list"
    r"|dump|executable|instrument|time)(?:_\w++)?|(?:module|parameter)_mode|flagfile"
)


@dataclass(eq=False)
class CompileCommand:
    call: Invocation
    flags: list[str] = field(default_factory=list)
    source: str | None = None
    output: str | None = None
    pass_pipeline: str | None = None
    notes: list[str] = field(default_factory=list)


@dataclass(eq=False)
class RunCommand:
    call: Invocation
    binary: str | None = None
    function: str | None = None
    inputs: list[str] = field(default_factory=list)
    expected_outputs: list[str] = field(default_factory=list)
    parameters: list[str] = field(default_factory=list)
    comparison: dict[str, float | str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    slips: list[str] = field(default_factory=list)
    strays: list[str] = field(default_factory=list)
    """The compiler's flags that stand in it."""


def interpret(calls: Iterable[Invocation]) -> Iterator[CompileCommand | RunCommand]:
    for call in calls:
        arguments = list(_arguments(call))
        if not arguments:
            continue
        if call.tool in ("iree-compile", "iree-opt", "iree-run-mlir"):
            command = _compile(call, arguments)
            if command.flags or command.source or command.output or command.pass_pipeline:
                yield command
        if call.tool not in ("iree-compile", "iree-opt"):
            yield _run(call, arguments)


def is_run_flag(word: str) -> bool:
    flag = _FLAG.fullmatch(word)
    name = flag[1].replace("-", "_") if flag else ""
    return name in _RUN_FLAGS or ("-" not in word[2:].partition("=")[0] and _is_setting(name))


def base_name(path: str) -> str:
    return re.split(r"[/\\]", path)[-1]


def keep_flags(flags: Iterable[str]) -> tuple[list[str], list[str]]:
    """The flags that bear on the fault, and notes on the others."""
    kept, outputs, notes = [], [], []
    for flag in flags:
        name = name_of(flag)
        if effect_of(name[:200]) is Effect.OUTPUT:
            outputs.append(f"--{name}")
        elif name.endswith("-linker-path"):
            notes.append(f"Left out --{name}: each release brings its own linker.")
        elif _UNSET.search(flag.partition("=")[2]):
            notes.append(f"Left out --{name}, whose value is a placeholder: write the value out.")
        else:
            kept.append(flag)
    if outputs:
        names = ", ".join(list(dict.fromkeys(outputs))[:10])
        notes.append(f"Left out {names}: passblame chooses the output and the dumps itself.")
    return kept, notes


Argument = tuple[str | None, str | None]
"""A flag's name and value. A positional argument has no name."""


def _arguments(call: Invocation) -> Iterator[Argument]:
    words = deque(_without_punctuation(call))
    while words:
        word = words.popleft()
        if flag := _FLAG.fullmatch(word.text):
            name, value = flag[1], flag[2]
            if value is None and words and _is_value(name, words[0]):
                value = words.popleft().text
            numbers = []
            # Pasted from a log, which dropped the quotes of --input="2xi32=1 2".
            while value and "=" in value and words and _NUMBERS.fullmatch(words[0].text):
                if words[0].text == "-":
                    break
                numbers.append(words.popleft().text)
            yield name, value and " ".join([value, *numbers])
        elif redirect := re.fullmatch(r"([12&]?>>?|<)([^>]*+)", word.text):
            target = redirect[2] or (words.popleft().text if words else "")
            if redirect[1] in ("<", ">") and not target.startswith("<"):
                yield ("o" if redirect[1] == ">" else None), target
        elif _ENGLISH.fullmatch(word.text) or (
            call.in_prose and word.text.isalpha() and not word.quoted
        ):
            return
        elif word.text != "--":
            yield None, word.text


def _without_punctuation(call: Invocation) -> Iterator[Word]:
    for word in call.words:
        text = word.text
        if call.in_prose and not word.quoted and text.strip(".") and not _NUMBERS.fullmatch(text):
            text = text.rstrip(".,:")
        if text.count(")") > text.count("("):  # The end of a remark, or of a subshell.
            text = text.removesuffix(")")
        yield Word(text, word.quoted)
        if text != word.text and not text[-1:].isdigit():
            return


def _is_value(name: str, word: Word) -> bool:
    if name == "Xcompiler" or (name == "o" and not word.text.startswith("--")):
        return True
    if name.replace("-", "_") in _RUN_FLAGS:
        return not _FLAG.fullmatch(word.text)
    return not (
        _FLAG.fullmatch(word.text)
        or _SOURCE.fullmatch(word.text)
        or _ENGLISH.fullmatch(word.text)
        or _UNSET.match(word.text)
        or re.match(r"[12&]?>|<|--$", word.text)
    )


def _compile(call: Invocation, arguments: list[Argument]) -> CompileCommand:
    command, flags, passes = CompileCommand(call), [], []
    for name, value in arguments:
        if name is None:
            if value and _UNSET.search(base_name(value)) and not _SOURCE.fullmatch(value):
                command.notes.append(f"The compile command has {value[:40]}: write that out.")
            elif value and value.startswith("@"):
                command.notes.append(f"The flags in {value[:60]} are not known: paste them.")
            elif value and (command.source is None or _SOURCE.fullmatch(value)):
                command.source = base_name(value)
        elif name == "o":
            command.output = base_name(value or "")
        elif call.tool == "iree-opt":
            if name == "pass-pipeline":
                command.pass_pipeline = value
            elif effect_of(name[:200]) is not Effect.OUTPUT:
                passes.append(f"--{name}" if value is None else f"--{name}={value}")
        elif name.startswith("Xcompiler"):
            passed = name.removeprefix("Xcompiler").lstrip(",")
            passed = "=".join(part for part in (passed, value) if part)
            flags += [f"--{flag.lstrip('-')}" for flag in re.split(r",(?=--)", passed) if flag]
        elif call.tool == "iree-compile" or name.startswith("iree-"):
            flags.append(f"--{name}" if value is None else f"--{name}={value}")
    if command.source in (None, "-", "stdin") and (piped := MODULE_FILE.findall(call.before)):
        command.source = piped[-1]
    if command.pass_pipeline:
        # Beside a pipeline no flag can name a pass, so these are settings, such as a test's target.
        flags = [flag for flag in passes if flag.startswith("--iree-")]
    elif passes:
        command.notes.append(
            f"Left out iree-opt's --{name_of(passes[0])[:80]}, so the whole compiler is examined. "
            "To examine only some passes, name them in --pass-pipeline='builtin.module(...)'."
        )
    command.flags, notes = keep_flags(flags)
    command.notes += notes
    return command


def _run(call: Invocation, arguments: list[Argument]) -> RunCommand:
    run, unused = RunCommand(call), []
    for name, value in arguments:
        role = _RUN_FLAGS.get((name or "").replace("-", "_"))
        if role and value:
            _take(run, role, value)
        elif role:
            run.slips.append(f"The run command's --{name} has no value.")
        elif name is None:
            run.binary = base_name(value) if value and value.endswith(".vmfb") else run.binary
        elif name == "flagfile":
            run.notes.append(f"The flags in {base_name(value or '')[:60]} are unknown: paste them.")
        elif name.startswith(("iree-", "Xcompiler")):
            if call.tool != "iree-run-mlir":
                run.strays.append(f"--{name}" if value is None else f"--{name}={value}")
        elif meant := _misspelt(name):
            run.slips.append(f"iree-run-module has no flag --{name[:60]}: did you mean --{meant}?")
        elif name != "o" and (name, value) != ("device", "local-task"):
            unused.append(f"--{name}={value}" if name == "device" else f"--{name}")
    if unused:
        names = ", ".join(name[:60] for name in list(dict.fromkeys(unused))[:10])
        run.notes.append(
            f"Left out the run's {names}: passblame sets up the run itself, on the CPU."
        )
    if any(_UNSET.search(value) or "..." in value for value in run.inputs):
        run.notes.append("Left out the inputs, as one is a placeholder: write each --input out.")
        run.inputs, run.expected_outputs = [], []
    if any(_UNSET.search(value) or "..." in value for value in run.expected_outputs):
        run.notes.append("Left out the expected outputs, as one is a placeholder.")
        run.expected_outputs = []
    return run


def _take(run: RunCommand, role: str, value: str) -> None:
    match role:
        case "function":
            if run.function is not None:
                run.slips.append(f"The run command has --function twice. {ONE_CALL}")
                # The tool calls the last one. Values before this were meant for the earlier call.
                run.inputs, run.expected_outputs = [], []
            run.function = value.removeprefix("@")
        case "input":
            run.inputs.append(_with_bare_file(value))
        case "expected_output":
            run.expected_outputs.append(_with_bare_file(value))
        case "parameters":
            scope, mark, path = value.rpartition("=")
            run.parameters.append(scope + mark + base_name(path))
        case "module":
            run.binary = base_name(value)
        case _ if (setting := _setting(role, value)) is not None:
            run.comparison[role] = setting
        case _:
            wanted = "a number from 0 up" if role in THRESHOLDS else "approximate or exact"
            run.slips.append(f"The run command's --{role} must be {wanted}, not {value[:40]}.")


def _setting(name: str, value: str) -> float | str | None:
    if name not in THRESHOLDS:
        return value if value in ("approximate", "exact") else None
    try:
        number = float(value.removesuffix("f"))
    except ValueError:
        return None
    return number if math.isfinite(number) and number >= 0 else None


def _is_setting(name: str) -> bool:
    return bool(_RUN_SETTINGS.fullmatch(name))


def _misspelt(name: str) -> str | None:
    """The flag that bears on the request and that this one is close to."""
    name = name[:60].replace("-", "_")
    close = [] if _is_setting(name) else difflib.get_close_matches(name, _RUN_FLAGS, 1, 0.75)
    return _RUN_FLAGS[close[0]] if close else None


def _with_bare_file(value: str) -> str:
    """The folders are those of the reporter's machine."""
    head, mark, path = value.partition("@")
    return head + mark + base_name(path)
