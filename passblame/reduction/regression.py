"""Writes `test.mlir`: a test for `lit`, in the style of IREE's own."""

import re
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path

from passblame.analysis import Analysis
from passblame.compiler.snapshots.replaying import REPRODUCER
from passblame.reduction import printing
from passblame.render.reduced import clipped, compile_words, run_words, shows_in_a_run
from passblame.render.style import one_line
from passblame.verdict import Outcome, Reduced, Verdict

# lit and FileCheck find their directives anywhere in a line, and so in a reporter's string too.
_DIRECTIVE = re.compile(
    r"(RUN|XFAIL|REQUIRES|UNSUPPORTED|ALLOW_RETRIES|DEFINE|COM|(?:CHECK|RESULT)[\w-]*):"
)
_END = "END."
_FUNCTION = re.compile(r"\bfunc(?: public| private)? (@[\w$.]+)\(")
_TO_DO = "The right IR cannot be stated here. Add checks for it below the label."
_SOURCE = "//> "


def regression_test(analysis: Analysis, reduced: Reduced) -> str:
    """Of the pass alone where it can be replayed, and otherwise of the whole compile."""
    verdict, job = analysis.verdict, analysis.job
    command = verdict.evidence and verdict.evidence.command
    reproducer = analysis.files.get(REPRODUCER)
    if not (command and reproducer and command.startswith("iree-opt ")):
        return _file(verdict, *_whole(verdict, reduced), reduced.module)
    words = [word for word in shlex.split(command) if word != REPRODUCER]
    before = printing.printed(job, reproducer)
    # Some snapshots do not parse in the custom form.
    if before is None or printing.printed(job, before) is None:
        before = printing.printed(job, reproducer, printing.GENERIC)
    if before is None:
        before = reproducer.read_text() if isinstance(reproducer, Path) else reproducer
    if verdict.outcome is Outcome.PASS_FAILED:
        checks = [*_failure_checks(verdict), *_label(verdict, before)]
    else:
        checks = list(_checks(verdict, before, printing.printed(job, before, *words[1:]) or ""))
    runs = [f"{_limit(verdict, reduced, 'compile')}{_command(words)} %s | FileCheck %s"]
    if not shows_in_a_run(verdict, reduced):
        return _file(verdict, runs, checks, before)
    # The right results can be stated even where the right IR cannot.
    call, check = _call(verdict, reduced)
    runs += [
        f"sed -n 's|^{_SOURCE}||p' %s | {_command(compile_words(reduced))} - -o %t.vmfb",
        f"{call} | FileCheck %s --check-prefix=RESULT",
    ]
    source = (_SOURCE + line for line in _inert(reduced.module).splitlines())
    said = _comment("The module that this IR comes from has to give the right results.")
    return "\n".join(
        [_file(verdict, runs, checks, before), said, f"// RESULT: {check}", *source, ""]
    )


def _file(verdict: Verdict, runs: Sequence[str], checks: Sequence[str], module: str) -> str:
    said = _comment(f"On IREE {verdict.iree}: {verdict.summary}")
    return "\n".join([*(f"// RUN: {run}" for run in runs), "", said, *checks, _inert(module)])


def _inert(ir: str) -> str:
    """In printed IR a directive can only be inside a string, where an escape means the same."""
    ir = _DIRECTIVE.sub(r"\1\\3A", ir)
    return re.sub(r'"(?:[^"\\\n]|\\.)*+"', lambda text: text[0].replace(_END, r"END\2E"), ir)


def _comment(text: str) -> str:
    return "// " + _DIRECTIVE.sub(r"\1 :", clipped(one_line(text))).replace(_END, "END .")


def _command(words: Sequence[str]) -> str:
    return " ".join(shlex.quote(one_line(word)).replace("%", "%%") for word in words)


def _label(verdict: Verdict, ir: str) -> list[str]:
    names = _FUNCTION.findall(ir)
    names = [name for name in names if name[1:] in verdict.functions] or names
    return [f"// CHECK-LABEL: {names[0]}(" if names else "// CHECK: module"]


def _limit(verdict: Verdict, reduced: Reduced, stage: str) -> str:
    hangs = verdict.failure and (verdict.failure.stage, verdict.failure.kind) == (stage, "hang")
    return f"timeout {reduced.timeout:g} " if hangs else ""


def _call(verdict: Verdict, reduced: Reduced) -> tuple[str, str]:
    """The command that runs the compiled module, and what it prints if all is well."""
    call = _limit(verdict, reduced, "run") + _command(run_words(reduced))
    for name in reduced.files:
        call = call.replace(name, f"%S/{name}")
    return f"{call} --module=%t.vmfb", "[SUCCESS]" if reduced.expected_outputs else "EXEC @"


def _failure_checks(verdict: Verdict) -> Iterator[str]:
    yield _comment("The pass has to end without an error, which it does not on that release.")
    if verdict.trigger:
        name = verdict.trigger.name
        yield _comment(f"It may be right to reject this IR: {name} made it, and may need the fix.")


def _checks(verdict: Verdict, before: str, after: str) -> Iterator[str]:
    """A number that the pass brought in, where the shapes call for another, must not be there."""
    finding = verdict.findings[0] if verdict.findings else None
    wrong, right = (finding.observed, finding.expected) if finding else (None, None)
    found = None
    if isinstance(wrong, int) and isinstance(right, int) and wrong > 1:
        number = rf"(?<![\w.-]){wrong}(?![\w.])"
        if not re.search(number, before):
            found = re.search(rf"\b\w+\.const[\w.]* {wrong}(?![\w.])(?: : \w+)?", after)
    if found and finding:
        yield _comment(f"{wrong} should be {right}: {finding.derivation}.")
        yield "// CHECK-NOT: " + found[0] + "{{$}}"
        return
    yield _comment(f"TODO: {_TO_DO}")
    if verdict.evidence and verdict.evidence.excerpt.strip():
        yield _comment("The pass made this change:")
        yield from (_comment(f"| {line}") for line in verdict.evidence.excerpt.splitlines())
    yield from _label(verdict, after)


def _whole(verdict: Verdict, reduced: Reduced) -> tuple[list[str], list[str]]:
    if reduced.pass_pipeline:
        return [f"{_command(compile_words(reduced))} %s | FileCheck %s"], [
            _comment(f"TODO: {_TO_DO}"),
            *_label(verdict, reduced.module),
        ]
    runs = [
        f"{_limit(verdict, reduced, 'compile')}{_command(compile_words(reduced))} %s -o %t.vmfb"
    ]
    if shows_in_a_run(verdict, reduced):
        call, check = _call(verdict, reduced)
        return [*runs, f"{call} | FileCheck %s"], [f"// CHECK: {check}"]
    if verdict.failure and verdict.failure.stage == "compile":
        return runs, [_comment("The module has to compile, which it does not on that release.")]
    return runs, [_comment("TODO: No pass can be replayed, and no run shows it. Add checks here.")]
