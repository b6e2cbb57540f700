"""Writes `test.mlir`: a test for `lit`, in the style of IREE's own."""

import math
import re
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path

from passblame.analysis import Analysis
from passblame.compiler.job import Job
from passblame.compiler.snapshots.replaying import REPRODUCER
from passblame.model.findings import Finding, Kind
from passblame.reduction import printing
from passblame.render.fault_script import SCRIPT
from passblame.render.reduced import (
    NOT_IREES_FAULT,
    clipped,
    compile_words,
    failing_run_words,
    shows_in_a_run,
)
from passblame.render.style import one_line
from passblame.verdict import Outcome, Reduced, Verdict

# lit and FileCheck find their directives anywhere in a line, and so in a reporter's string too.
_DIRECTIVE = re.compile(
    r"(RUN|XFAIL|REQUIRES|UNSUPPORTED|ALLOW_RETRIES|DEFINE|COM|(?:CHECK|RESULT)[\w-]*):"
)
_END = "END."
_FUNCTION = re.compile(r"\bfunc(?: public| private)? (@[\w$.]+)\(")
_BUFFER = re.compile(r"memref<((?:\d+x)+)\w+")
_TO_DO = "TODO: The right IR cannot be stated here. Add checks for it below the label."
_PASSES = f"Until it has them, this test passes in spite of the fault. {SCRIPT} does fail on it."
_SOURCE = "//> "


def regression_test(analysis: Analysis, reduced: Reduced) -> str:
    """Tests the culprit alone where that shows the fault, and otherwise the whole compile."""
    verdict = analysis.verdict
    return _of_the_pass(analysis, reduced) or _file(
        verdict, *_whole(verdict, reduced), reduced.module
    )


def _of_the_pass(analysis: Analysis, reduced: Reduced) -> str | None:
    verdict, job = analysis.verdict, analysis.job
    command = verdict.evidence and verdict.evidence.command
    reproducer = analysis.files.get(REPRODUCER)
    # Without a culprit the replay is a trigger's, and that pass has done nothing wrong.
    if not (verdict.culprit and verdict.culprit.confirmed and reproducer):
        return None
    if not (command and command.startswith("iree-opt ")):
        return None
    words = [word for word in shlex.split(command) if word != REPRODUCER]
    before = _readable(job, reproducer)
    limit = _limit(verdict, reduced, "compile")
    after = None if limit else printing.printed(job, before, *words[1:])
    # Printing can change how the pass fares, and then this IR would test something else.
    if (after is None) != (verdict.outcome is Outcome.PASS_FAILED):
        return None
    runs = [f"{limit}{_command(words)} %s | FileCheck %s"]
    compiling = f"sed -n 's|^{_SOURCE}||p' %s | {limit}{_command(compile_words(reduced))} -"
    ending = []
    if after is None:
        checks = [*_failure_checks(verdict), *_label(verdict, before)]
        if verdict.trigger:
            runs.append(f"{compiling} -o %t.out")
            ending = [_comment("The module that this IR comes from has to compile.")]
    elif shows_in_a_run(verdict, reduced):
        # The right results can be stated even where the right IR cannot.
        checks = list(_checks(verdict, before, after, is_run=True))
        call, check = _call(verdict, reduced)
        runs += [f"{compiling} -o %t.vmfb", f"{call} | FileCheck %s --check-prefix=RESULT"]
        said = _comment("The module that this IR comes from has to give the right results.")
        ending = [said, f"// RESULT: {check}"]
    else:
        checks = list(_checks(verdict, before, after))
    text = _file(verdict, runs, checks, before)
    source = (_SOURCE + line for line in _inert(reduced.module).splitlines())
    return "\n".join([text, *ending, *source, ""]) if ending else text


def _readable(job: Job, reproducer: Path | str) -> str:
    """The IR in the custom form, unless that does not parse again, as with some snapshots."""
    text = printing.printed(job, reproducer)
    if text is None or printing.printed(job, text) is None:
        text = printing.printed(job, reproducer, printing.GENERIC)
    return text or (reproducer.read_text() if isinstance(reproducer, Path) else reproducer)


def _file(verdict: Verdict, runs: Sequence[str], checks: Sequence[str], module: str) -> str:
    said = [f"On IREE {verdict.iree}: {verdict.summary}"]
    if verdict.outcome is Outcome.INPUT_AT_FAULT:
        said.append(f"{NOT_IREES_FAULT} No change to IREE is needed to pass this test.")
    if (failure := verdict.failure) and failure.failed < failure.attempts:
        said.append(
            f"It failed in only {failure.failed} of {failure.attempts} tries, so this test may "
            f"pass by luck. {SCRIPT} tries more often."
        )
    lines = [*(f"// RUN: {run}" for run in runs), "", *map(_comment, said), *checks]
    return "\n".join([*lines, _inert(module)])


def _inert(ir: str) -> str:
    """Escapes directives. In printed IR they can only be in strings, which keep their value."""
    ir = _DIRECTIVE.sub(r"\1\\3A", ir)
    return re.sub(r'"(?:[^"\\\n]|\\.)*+"', lambda text: text[0].replace(_END, r"END\2E"), ir)


def _comment(text: str) -> str:
    return "// " + _DIRECTIVE.sub(r"\1 :", clipped(one_line(text))).replace(_END, "END .")


def _command(words: Sequence[str]) -> str:
    return " ".join(shlex.quote(one_line(word)).replace("%", "%%") for word in words)


def _label(verdict: Verdict, ir: str) -> list[str]:
    """Of the function that the finding is about: its kernel, or else the entry point."""
    names = _FUNCTION.findall(ir)
    for wanted in ([one.dispatch for one in verdict.findings[:1]], verdict.functions):
        if found := [name for name in names if name[1:] in wanted]:
            names = found
            break
    return [f"// CHECK-LABEL: {names[0]}(" if names else "// CHECK: module"]


def _limit(verdict: Verdict, reduced: Reduced, stage: str) -> str:
    hangs = verdict.failure and (verdict.failure.stage, verdict.failure.kind) == (stage, "hang")
    return f"timeout {reduced.timeout:g} " if hangs else ""


def _call(verdict: Verdict, reduced: Reduced) -> tuple[str, str]:
    """The command that runs the compiled module, and what it prints if all is well."""
    call = _limit(verdict, reduced, "run") + _command(failing_run_words(verdict, reduced))
    for name in reduced.files:
        call = re.sub(rf"(?<=[=@]){re.escape(name)}(?![\w.+-])", f"%S/{name}", call)
    return f"{call} --module=%t.vmfb", "[SUCCESS]" if reduced.expected_outputs else "EXEC @"


def _failure_checks(verdict: Verdict) -> Iterator[str]:
    yield _comment("The pass has to end without an error, which it does not on that release.")
    if verdict.trigger:
        yield _comment(
            f"It may be right to reject this IR, which {verdict.trigger.name} made. If the fix "
            "goes there, keep only the second command, which compiles the source below."
        )


def _checks(verdict: Verdict, before: str, after: str, *, is_run: bool = False) -> Iterator[str]:
    """`is_run` if the test also runs the module, and so fails without any check of the IR."""
    finding = verdict.findings[0] if verdict.findings else None
    if finding and (wrong := _brought_in(finding, before, after)):
        yield _comment(f"This must not be there: {finding.message or finding.derivation}.")
        yield f"// CHECK-NOT: {wrong}"
        return
    yield _comment(_TO_DO)
    if not is_run:
        yield _comment(_PASSES)
    if verdict.evidence and verdict.evidence.excerpt.strip():
        yield _comment("The pass made this change:")
        yield from (_comment(f"| {line}") for line in verdict.evidence.excerpt.splitlines())
    yield from _label(verdict, after)


def _brought_in(finding: Finding, before: str, after: str) -> str | None:
    """A pattern for the wrong number, or the buffer over a limit, that is new after the pass."""
    wrong, right = finding.observed, finding.expected
    if not (isinstance(wrong, int) and wrong > 1):
        return None
    number = rf"(?<![\w.-]){wrong}(?![\w.])"
    if finding.kind is Kind.WORKGROUP_COUNT:
        # The same number may rightly stay as the bound of a loop over the tiles.
        hint = re.search(rf"workgroup_count_hint\([\d, ]*{number}[\d, ]*\)", after)
        if hint and hint[0] not in before:
            return hint[0]
    if not isinstance(right, int):
        return None
    constant = re.search(rf"\b\w+\.const[\w.]* {wrong}(?: : \w+)?$", after, re.MULTILINE)
    if constant and not re.search(number, before):
        return constant[0] + "{{$}}"
    if finding.kind is Kind.RESOURCE_LIMIT and finding.unit == "bytes":
        for buffer in _BUFFER.finditer(after):
            if math.prod(map(int, buffer[1].split("x")[:-1])) > right and buffer[0] not in before:
                return buffer[0]
    return None


def _whole(verdict: Verdict, reduced: Reduced) -> tuple[list[str], list[str]]:
    """The commands and the checks, where no single pass shows the fault."""
    compiling = f"{_limit(verdict, reduced, 'compile')}{_command(compile_words(reduced))} %s"
    if verdict.failure and verdict.failure.stage == "compile":
        said = _comment("The module has to compile, which it does not on that release.")
        return [f"{compiling} -o %t.out"], [said]
    if reduced.pass_pipeline:
        checks = [_comment(_TO_DO), _comment(_PASSES), *_label(verdict, reduced.module)]
        return [f"{compiling} | FileCheck %s"], checks
    runs = [f"{compiling} -o %t.vmfb"]
    if shows_in_a_run(verdict, reduced):
        call, check = _call(verdict, reduced)
        return [*runs, f"{call} | FileCheck %s"], [f"// CHECK: {check}"]
    to_do = "TODO: No pass can be replayed, and IREE's tools report nothing. Add checks here."
    return runs, [_comment(to_do), _comment(_PASSES)]
