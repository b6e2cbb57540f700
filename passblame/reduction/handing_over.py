"""The reduced request as the verdict holds it, and the files that go with it."""

from pathlib import Path

from passblame.compiler.flags import backends
from passblame.reduction.regression import regression_test
from passblame.reduction.trials import Tested
from passblame.render.bundle import Content
from passblame.render.fault_script import SCRIPT, fault_script
from passblame.render.issue import ISSUE, issue
from passblame.render.reduced import MODULE
from passblame.verdict import Reduced, Verdict

TEST = "test.mlir"
_LARGEST_PARAMETERS = 16 << 20
_DEVICES = {"cuda": "cuda", "rocm": "hip", "vulkan-spirv": "vulkan", "metal-spirv": "metal"}


def as_reduced(trial: Tested, ops_before: int, *, finished: bool, checked: bool) -> Reduced:
    request, verdict = trial.request, trial.analysis.verdict
    only_function = verdict.functions[0] if len(verdict.functions) == 1 else None
    names = Reduced.model_fields.keys() & vars(request).keys()
    return Reduced.model_validate(
        {name: getattr(request, name) for name in names}
        | {
            "iree": verdict.iree,
            "function": request.function or only_function,
            "files": tuple(request.files),
            "ops_before": ops_before,
            "ops_after": trial.case.tree.size,
            "summary": verdict.summary,
            "finished": finished,
            "checked": checked,
        }
    )


def request_files(trial: Tested) -> dict[str, Content]:
    """The module and its data. Large files of parameters are left to the reporter, who has them."""
    data = {
        name: content
        for name, content in trial.request.files.items()
        if name.startswith("reduced-") or _size(content) <= _LARGEST_PARAMETERS
    }
    return {**data, MODULE: trial.request.module}


def _size(content: bytes | Path) -> int:
    return len(content) if isinstance(content, bytes) else content.stat().st_size


def all_files(trial: Tested, reduced: Reduced, whole: Verdict) -> dict[str, Content]:
    verdict = trial.analysis.verdict
    device = next((_DEVICES[b] for b in backends(reduced.flags) if b in _DEVICES), "local-task")
    return {
        **request_files(trial),
        TEST: regression_test(trial.analysis, reduced),
        ISSUE: issue(verdict, reduced, whole, device),
        SCRIPT: fault_script(verdict, reduced),
    }
