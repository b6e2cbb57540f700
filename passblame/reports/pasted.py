"""Flags that are pasted by themselves, above, below or between whole commands."""

import re
from dataclasses import replace

from passblame.reports.commands import RunCommand, interpret, is_run_flag
from passblame.reports.page import code_page
from passblame.reports.shell import Invocation, Word, find_invocations, split


def without_bare_flags(text: str) -> tuple[str, list[str], list[Word]]:
    """The rest of the text, and the words of those flags: the compiler's, and the runtime's."""
    lines = text.split("\n")
    for call in find_invocations(code_page(text)):
        # Without a backslash above it, a flag below a command may be the other tool's.
        last = call.end - 1
        while last > call.start and _stands_alone(lines[last], lines[last - 1]):
            last -= 1
        lines[call.start : last + 1] = [f"\0{line}" for line in lines[call.start : last + 1]]
    rest, compiler, runtime = [], list[str](), list[Word]()
    for line in lines:
        if not re.match(r"\s*+--?[a-z]", line):
            rest.append(line.removeprefix("\0"))
            continue
        words, end = split(line.rstrip(" \\^`"))
        is_for_the_run = False
        for word in words:
            if re.match(r"--?[a-z]", word.text):
                is_for_the_run = is_run_flag(word.text)
            elif not is_for_the_run and compiler and "=" not in compiler[-1]:
                compiler[-1] += f"={word.text}"
                continue
            runtime += [word] * is_for_the_run
            compiler += [word.text] * (not is_for_the_run)
        rest.append(line[end:].strip(" \\^`"))
    return "\n".join(rest), compiler, runtime


def with_flags(run: RunCommand | None, words: list[Word]) -> RunCommand:
    """The run command, as if those words stood at its end."""
    call = run.call if run else Invocation("iree-run-module", (), 0, 0)
    commands = interpret([replace(call, words=(*call.words, *words))])
    return next(
        (command for command in commands if isinstance(command, RunCommand)),
        run or RunCommand(call),
    )


def _stands_alone(line: str, above: str) -> bool:
    return line.lstrip().startswith("--") and not above.endswith(("\\", "^", "`"))
