"""With no real run, each kernel's last snapshot that can be executed stands in for one."""

from dataclasses import replace

from passblame.analysis.timelines import Passes
from passblame.analysis.values.programs import Programs
from passblame.compiler.phases import TRANSLATION
from passblame.model.values import CompareDispatches, Dispatches, Program, Reference
from passblame.sandbox.reader import ReaderError

# Going back through a kernel's passes takes a compile of it.
_MOST_TRACED_BACK = 3


def by_dispatch(reference: Reference, sources: Program) -> Reference:
    return Reference(sources, reference.call, reference.setting)


def last_forms(programs: Programs) -> Program | None:
    """The host program with its kernels fully translated."""
    sources, translated = programs.sources, programs.checker.phases.get(TRANSLATION[-1])
    return replace(sources, kernels=(translated,)) if sources and translated else None


def last_dispatches(programs: Programs, whole: Reference) -> Dispatches | None:
    sources, last = programs.sources, last_forms(programs)
    if not (sources and last):
        return None
    reference = by_dispatch(whole, sources)
    try:
        dispatches = programs.reader.ask(CompareDispatches(reference, last))
        for executable in dispatches.unsupported[:_MOST_TRACED_BACK]:
            if not dispatches.wrong:
                dispatches = _earlier(programs, reference, executable, dispatches)
    except ReaderError as error:
        doubt = f"the kernels' last IR could not be executed: {error}"
        return Dispatches(reasons=(str(error),), doubts=(doubt,), suspicious=True)
    return dispatches


def _earlier(
    programs: Programs, reference: Reference, executable: str, dispatches: Dispatches
) -> Dispatches:
    passes, tried = Passes(programs.dumps.executable(executable)), None
    for index in reversed(range(len(passes.steps))):
        if (path := passes.snapshot(index).path) == tried:
            continue
        tried, program = path, replace(reference.program, kernels=(path,))
        own = programs.reader.ask(CompareDispatches(reference, program, executable))
        if own.unsupported:
            continue
        if not own.compared:
            break
        reach = f"@{executable} was executed only as far as {passes.steps[index].pass_name}"
        wrong = own.wrong and replace(own.wrong, last=program, step=index)
        return replace(dispatches, wrong=wrong, reasons=(reach, *dispatches.reasons))
    return dispatches
