"""The control: the request again, with another module, other flags or another release."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from passblame.compiler import flags, toolchain
from passblame.compiler.flags.targets import BACKENDS, DEVICE, LOCAL_BACKENDS
from passblame.compiler.job import Job
from passblame.errors import KilledError, RequestError, SetupError
from passblame.request import Request


@dataclass(frozen=True)
class Changes:
    """How the control is built, where that is not as the job is."""

    release: str | None
    flags: tuple[str, ...]
    whole: bool
    """The flags name a target, so they are all that it gets."""
    notes: tuple[str, ...]

    def flags_over(self, own: Sequence[str], version: str) -> tuple[str, ...]:
        base = () if self.whole else flags.for_release(own, version)
        return flags.with_flags(base, flags.for_release(self.flags, version))


def changes_in(request: Request, *, trusted: bool) -> Changes:
    """Raises `RequestError`, for the control's own fields."""
    named = (request.control_iree or "").strip()
    try:
        release = toolchain.check_version(named) if named else None
        vetted = flags.vet(request.control_flags, trusted=trusted)
    except RequestError as error:
        raise of_the_control(error) from None
    names = set(map(flags.name_of, flags.with_flags((), request.control_flags)))
    whole = bool(names & {BACKENDS, DEVICE, LOCAL_BACKENDS})
    own = tuple(flag for flag in vetted.flags if whole or flags.name_of(flag) in names)
    return Changes(release, own, whole, vetted.notes)


def of_the_control(error: RequestError) -> RequestError:
    return RequestError(f"For the control: {error}", f"control_{error.field}")


def with_control(job: Job, changes: Changes, module: Path | None) -> Job:
    """A control that cannot be had is left out with a note, and takes no verdict away."""
    job = replace(job, notes=tuple(dict.fromkeys((*job.notes, *changes.notes))))
    if module is None and not (changes.release or changes.flags):
        return job
    chain = job.tools.toolchain
    try:
        if changes.release:
            chain = toolchain.release(changes.release, job.report, job.tools.cancel)
    except KilledError:
        raise
    except RequestError as error:
        raise of_the_control(error) from None
    except SetupError as error:
        return _left_out(job, str(error))
    control = replace(
        job,
        tools=replace(job.tools, toolchain=chain),
        flags=changes.flags_over(job.flags, chain.version),
        symptom=None,
        is_beside=True,
        assumptions=(),
        notes=(),
    )
    if module is not None:  # Another module need not give the same outputs.
        return replace(job, control=replace(control, source=module, expected_outputs=()))
    same_tools = chain.tool("iree-compile") == job.tools.toolchain.tool("iree-compile")
    if same_tools and set(control.flags) == set(job.flags):
        return _left_out(job, "it has the very flags and release that were analysed")
    return replace(job, control=control, twin=control)


def _left_out(job: Job, why: str) -> Job:
    return replace(job, notes=(*job.notes, f"The control was left out: {why.rstrip('.')}."))
