"""Writes a script that fails while the fault is there, with `git bisect run`'s statuses."""

import re
import shlex

from passblame.render.reduced import (
    MODULE,
    compile_words,
    failing_run_words,
    option_words,
    run_words,
    shows_in_a_run,
)
from passblame.render.style import one_line
from passblame.verdict import Failure, Reduced, Verdict

SCRIPT = "check.sh"
_TRIES = 20
_OPENING = """\
#!/bin/sh
# Exits with 1 while the fault is there, with 0 once it is gone, and with 125 if it cannot tell.
# It was seen on IREE {release}. IREE_TOOLS names the folder of the tools to try, such as a
# build's tools/. Otherwise they are taken from the PATH.
[ -z "$IREE_TOOLS" ] || IREE_TOOLS=$(cd "$IREE_TOOLS" && pwd) || exit 125
PATH=${{IREE_TOOLS:+$IREE_TOOLS:}}$PATH
cd "$(dirname "$0")" || exit 125
work=$(mktemp -d) || exit 125
trap 'rm -rf "$work"' EXIT
"""
_TRY = """\
try() {{
  timeout {seconds:g} "$@" >"$work/log" 2>&1
  status=$?
  cat "$work/log"
  return $status
}}
"""
_BY_ANALYSIS = """\
# None of IREE's tools fails on this, so passblame has to look at the IR.
tools=$(command -v {tool}) || exit 125
case $tools in
  */iree/compiler/_mlir_libs/*) build=${{tools%/iree/compiler/_mlir_libs/*}} ;;
  *) build=${{tools%/*/*}} ;;
esac
passblame bisect {module} --json --iree-env="$build" {options} >"$work/log"
status=$?
grep '^  "summary":' "$work/log"
[ $status = 0 ] && exit 0
[ $status = 1 ] && grep -qF {mark} "$work/log" && exit 1
exit 125
"""


def fault_script(verdict: Verdict, reduced: Reduced) -> str:
    """`verdict` is that of the reduced request."""
    opening, failure = _OPENING.format(release=one_line(reduced.iree)), verdict.failure
    compiling = f'try {shlex.join(compile_words(reduced))} {MODULE} -o "$work/out"'
    if failure and failure.stage == "compile":
        before, failing = [], compiling
    elif failure and shows_in_a_run(verdict, reduced):
        before = [f"{compiling} || exit 125"]
        failing = f'try {shlex.join(failing_run_words(verdict, reduced))} --module="$work/out"'
    else:
        rule = verdict.fault.rule
        return opening + _BY_ANALYSIS.format(
            tool=compile_words(reduced)[0],
            module=MODULE,
            options=shlex.join(option_words(reduced)),
            mark=shlex.quote(f'"{rule or verdict.outcome}"'),
        )
    tries = 1 if failure.failed == failure.attempts else _TRIES
    lines = [
        *before,
        f"for attempt in $(seq {tries}); do",
        f"  {failing} && continue",
        f"  {_is_the_same(failure)} && exit 1",
        *_on_one_thread(failure, reduced),
        "  exit 125",
        "done",
        "exit 0\n",
    ]
    return opening + _TRY.format(seconds=reduced.timeout) + "\n".join(lines)


def _on_one_thread(failure: Failure, reduced: Reduced) -> list[str]:
    if (failure.stage, failure.kind) != ("run", "error"):
        return []
    return [
        "  # local-task can lose the cause of an error, and say only ABORTED.",
        f'  try {shlex.join(run_words(reduced, "local-sync"))} --module="$work/out"',
        f"  {_is_the_same(failure)} && exit 1",
    ]


def _is_the_same(failure: Failure) -> str:
    """A test of how the tool ended. Another failure says nothing of this one."""
    if failure.kind == "hang":
        return "[ $status = 124 ]"
    if failure.kind == "crash":
        # The launchers in IREE's wheels turn a signal into a status above 128 too.
        return "[ $status -gt 128 ]"
    if failure.kind == "wrong_output":
        return """grep -qF '[FAILED]' "$work/log\""""
    codes = re.findall(r"\b[A-Z]+(?:_[A-Z]+)+\b", failure.message) if failure.stage == "run" else []
    phrases = re.findall(r"\b[A-Za-z][A-Za-z ]+[A-Za-z]\b", failure.message.split("\n")[0])
    words = max(codes[:1] or phrases, key=len, default="error")
    return f'grep -qF {shlex.quote(words)} "$work/log"'
