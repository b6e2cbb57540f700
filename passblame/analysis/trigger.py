"""Finds the pass that introduced a call, by bisecting for where it first appears."""

import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from passblame.analysis import evidence
from passblame.analysis.blame import pass_statuses
from passblame.analysis.conclusion import Conclusion
from passblame.progress import Progress, Stage
from passblame.reader.client import Reader
from passblame.search import find_boundary
from passblame.snapshots import Compilation, dump_phase, replay
from passblame.verdict import Status, Trigger

_FUNCTION = re.compile(rb'^ *"(?:func|util|vm)\.func"\(', re.MULTILINE)
_WIDTH = 220
_MAX_LINES = 6


def with_trigger(
    conclusion: Conclusion, compilation: Compilation, reader: Reader, callee: str
) -> Conclusion:
    """Adds the pass that made the function `callee` and calls it, if one pass did."""
    call = re.compile(rb'callee = @"?%b["\s,}]' % re.escape(callee.encode()))

    def status(snapshot: Path) -> Status:
        return Status.BAD if call.search(snapshot.read_bytes()) else Status.GOOD

    names = list(compilation.phases)
    among_phases = find_boundary(0, len(names) - 1, lambda i: status(compilation.phases[names[i]]))
    # A call that the first snapshot has is the reporter's own.
    if among_phases is None or not among_phases.exact:
        return conclusion
    phase = names[among_phases.first_bad]
    compilation.job.report(Progress(Stage.SEARCH, f"looking for the call in the {phase} phase"))
    passes = dump_phase(compilation, phase, rough=True)
    boundary = find_boundary(-1, len(passes.steps) - 1, lambda i: status(passes.snapshot(i)))
    if boundary is None or not boundary.exact:
        return conclusion
    index = boundary.first_bad
    before, after = (_FUNCTION.findall(passes.snapshot(i).read_bytes()) for i in (index - 1, index))
    if len(after) <= len(before):
        return conclusion  # The pass gave an old call a new name.
    with ThreadPoolExecutor(1) as pool:
        run = pool.submit(passes.run_of, index)
        shown, files = evidence.of_change(reader, passes, index, replay(passes, index), [])
    added = _lines_naming(callee, files["after.mlir"])
    name = passes.steps[index].pass_name
    introduced = f"The call was introduced by {name}, which is itself correct."
    return replace(
        conclusion,
        summary=f"{conclusion.summary.rstrip('.')}; the call was introduced by {name}.",
        trigger=Trigger(
            name=name, phase=phase, run=run.result(), introduced=f"the call to @{callee}"
        ),
        explanation=(*conclusion.explanation, introduced),
        evidence=shown.model_copy(update={"excerpt": added or shown.excerpt}),
        files={**conclusion.files, **files},
        passes=pass_statuses(passes, {}, {index: "trigger"}),
    )


def _lines_naming(callee: str, after: Path | str) -> str:
    """The new function's head and its calls, as a diff. Its body only moved."""
    text = after.read_text(errors="replace") if isinstance(after, Path) else after
    found = [
        f"@@ +{number} @@\n+{line.strip()[:_WIDTH]}"
        for number, line in enumerate(text.splitlines(), 1)
        if f"@{callee}(" in line
    ]
    return "\n".join(found[:_MAX_LINES])
