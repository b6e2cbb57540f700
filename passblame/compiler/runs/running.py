"""Runs a compiled module, and tells its failures from this machine's shortcomings."""

import shutil
import signal
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from passblame.compiler import flags
from passblame.compiler.job import Job
from passblame.compiler.runs import invocation as calls
from passblame.compiler.runs.invocation import SYNC, TASK, Runner
from passblame.compiler.runs.statuses import RuntimeStatus, read_status
from passblame.errors import RequestError
from passblame.model.comparison import (
    WRONG_VALUES,
    Difference,
    contents_difference,
    type_difference,
)
from passblame.model.data import Datum, Extent, parse_values
from passblame.model.elements import Family
from passblame.sandbox import Ending, Finished, memory_limit
from passblame.verdict import Failure

MEMORY_CRASH = "run: crash: memory"
_TIMED_OUT = "run: hang"
_ATTEMPTS = 5
_RETRY_SECONDS = 3.0
_LONGEST_ON_SYNC = 60.0


@dataclass(frozen=True)
class Run:
    failure: Failure | None = None
    skipped: str | None = None
    """Why nothing can be learnt from a run here, as a sentence."""
    matched: bool = False
    """Expected outputs were given, and matched."""
    device: str = TASK
    numbers: dict[str, int] = field(default_factory=dict)
    """From the runtime's error: `offset`, `length`, `binding_length`, `buffer_byte_length`, ...
    For a wrong output: `result`, and for wrong values the flat `index` and the count `differing`.
    """
    outputs: tuple[str, ...] = ()
    """The results' types, such as `6xf32`."""
    bad_inputs: bool = False
    """The runtime refused the function, the arguments or the number of expected outputs."""
    status: RuntimeStatus | None = None
    """The runtime's error, whether it counts as a failure or skips the run."""
    results: tuple[str, ...] | None = None
    """Spelled like expected outputs, if the run ended and they were asked for."""
    on_sync: "Run | None" = None
    """For a run that hangs: the same call on `local-sync`, if it works there."""

    @property
    def success(self) -> str:
        """What there is to say of a run that worked."""
        return "it returns the expected outputs" if self.matched else "it runs without an error"

    @property
    def out_of_range(self) -> bool:
        return self.status is not None and self.status.code == "OUT_OF_RANGE"


def run_module(
    job: Job,
    vmfb: Path,
    function: str | None,
    inputs: Sequence[str],
    *,
    device: str = TASK,
    log: Path | None = None,
    keep: bool = False,
) -> Run:
    """Calls `function` on the CPU, and compares its results with the job's expected outputs.

    `log` receives standard error. The first failure then ends the attempts, so that it stays there.
    With `keep`, the results stay in files.
    """
    # Flags without a backend leave the choice to the module, and then the runtime will tell.
    if (backends := flags.backends(job.flags)) and not flags.runs_on_cpu(job.flags):
        return _skipped(f"code for this {' and '.join(backends)} target cannot run on this CPU")
    if flags.links_statically(job.flags):
        return _skipped("its kernels are in a static library, which only an application can link")
    folder = job.tools.folder
    arguments = parse_values(inputs, folder)
    expected = parse_values(job.expected_outputs, folder)
    needed = sum(value.size for value in (*arguments, *expected))
    if needed > memory_limit():
        return _skipped(f"its {needed} bytes of tensors would not fit in memory")
    scratch = Path(tempfile.mkdtemp(prefix="run-", dir=folder))
    try:
        call = replace(
            calls.invocation(job, vmfb, function, arguments, scratch), log=log, keep=keep
        )
        return _repeated(lambda: _attempt(call, expected, device), until_failure=log is not None)
    finally:
        for path in scratch.iterdir():
            if path.is_file():
                path.unlink()
            elif not keep:
                shutil.rmtree(path, ignore_errors=True)


def _repeated(attempt: Callable[[], Run], *, until_failure: bool) -> Run:
    """A failure is repeated for its rate, and a match because a race can pass by luck."""
    start = time.monotonic()
    runs = [attempt()]
    seconds = time.monotonic() - start
    if not runs[0].bad_inputs and (runs[0].failure or runs[0].matched):
        while len(runs) < _ATTEMPTS and time.monotonic() - start + seconds < _RETRY_SECONDS:
            if until_failure and runs[-1].failure:
                break
            runs.append(attempt())
    failures = [run.failure.signature for run in runs if run.failure]
    first = next((run for run in runs if run.failure), runs[0])
    if first.failure is None:
        return first
    rate = {"failed": len(failures), "attempts": sum(not run.skipped for run in runs)}
    return replace(first, failure=first.failure.model_copy(update=rate))


def _attempt(call: Runner, expected: Sequence[Datum], device: str) -> Run:
    run = _on_device(call, device, expected)
    if not run.failure or run.numbers or run.bad_inputs:
        return run
    if run.failure.signature == _TIMED_OUT:
        # One thread that needs less than half the time shows that the work was not just long.
        tools = call.job.tools
        tools = replace(tools, timeout=min(tools.timeout / 2, _LONGEST_ON_SYNC))
        call = replace(call, job=replace(call.job, tools=tools), log=None)
    # local-task can lose the cause on its way back from a worker, or deadlock while it
    # shuts down after an error, before the error is printed.
    again = _on_device(call, SYNC, expected)
    if run.failure.kind == "hang" and not (again.failure or again.skipped):
        return replace(run, on_sync=again)
    explains = again.numbers or (run.status and not run.status.cause) or run.failure.kind == "hang"
    if again.failure and again.failure.kind == "error" and explains:
        return again
    return again if again.skipped and run.failure.signature != _TIMED_OUT else run


def _on_device(call: Runner, device: str, expected: Sequence[Datum]) -> Run:
    finished = call.run(device)
    if finished.ending is Ending.OK:
        outputs = call.result_types(device, finished.stdout)
    else:
        outputs = calls.declared_results(finished.stderr)
        # The tool cannot print elements narrower than a byte, which is no fault of the module.
        if "printing results" not in finished.stderr or not any(map(calls.is_packed, outputs)):
            return _ended(finished, device)
    run = Run(device=device, outputs=outputs)
    if not (expected or call.keep):
        return run
    finished, paths = call.write_results(device, outputs)
    if finished.ending is not Ending.OK:
        # Where nobody asked for a comparison, results that the tool cannot write are no failure.
        unwritable = not expected and finished.ending in (Ending.ERROR, Ending.LIMIT)
        return run if unwritable else _ended(finished, device)
    if call.keep:
        run = replace(run, results=call.spelled(outputs, paths))
    return _compared(call, run, expected, paths) if expected else run


def _compared(call: Runner, run: Run, expected: Sequence[Datum], paths: Sequence[Path]) -> Run:
    if len(expected) != len(run.outputs):
        message = (
            f"the function returns ({', '.join(run.outputs)}), so it takes {len(run.outputs)} "
            f"expected output{'s' * (len(run.outputs) != 1)}, not {len(expected)}"
        )
        failure = _failure("error", message, "run: wrong number of expected outputs")
        return replace(run, failure=failure, bad_inputs=True)
    wanted = {}
    for index, (value, result_type) in enumerate(zip(expected, run.outputs, strict=True)):
        got = calls.as_value(result_type)
        if value.scalar is not None:
            value = _as_tensor(value.scalar, got, call.job)
        if difference := type_difference(index, value, got):
            return _differing(run, difference)
        if value.shape is not None:
            wanted[index] = value
    for index, value in wanted.items():
        size = paths[index].stat().st_size if paths[index].is_file() else 0
        if size != value.size:
            message = f"result {index} has {size} bytes, and {value.type} has {value.size}"
            kind = f"result {index} has the wrong shape"
            return _differing(run, Difference(message, kind, {"result": index}))
        got, element = calls.as_value(run.outputs[index]), value.element_type
        # numpy saves the types that it lacks, such as bf16, as opaque bytes.
        if got.element and element.family is Family.OPAQUE:
            element = got.element_type
        slack = call.job.tools.folder / call.job.slack[index] if call.job.slack else None
        contents = Extent(paths[index], 0, size).chunks()
        if difference := contents_difference(
            index, value, element, contents, slack or call.job.thresholds
        ):
            return _differing(run, difference)
    return replace(run, matched=bool(wanted))


def _as_tensor(scalar: int | float, got: Datum, job: Job) -> Datum:
    """A bare number has the type of the result that it is compared with."""
    try:
        return parse_values([f"{got.element}={scalar!r}"], job.tools.folder)[0]
    except RequestError:
        return parse_values([f"f64={scalar!r}"], job.tools.folder)[0]


def _ended(finished: Finished, device: str) -> Run:
    if finished.ending is Ending.LIMIT:
        return _skipped(f"it reached a limit of ours ({finished.detail})", device)
    if finished.ending is Ending.TIMEOUT:
        message = f"the run did not finish in {finished.seconds:.0f} s"
        return Run(_failure("hang", message, _TIMED_OUT), device=device)
    if finished.ending is Ending.DEADLOCK:
        message = f"the run deadlocked: {finished.detail}"
        return Run(_failure("hang", message, "run: deadlock"), device=device)
    if finished.ending is Ending.CRASH:
        return _crashed(-finished.status, device)
    status = read_status(finished.stderr)
    if status is None:
        line = next(iter(finished.stderr.strip().splitlines()), "no message")[:200]
        return _skipped(f"iree-run-module ended with status {finished.status} ({line})", device)
    if status.obstacle:
        return replace(_skipped(f"{status.obstacle} ({status.message})", device), status=status)
    failure = _failure("error", status.message, status.signature)
    return Run(
        failure,
        device=device,
        numbers=status.numbers,
        bad_inputs=status.refuses_arguments,
        status=status,
    )


def _crashed(number: int, device: str) -> Run:
    if number == signal.SIGILL:
        return _skipped("it uses an instruction that this machine's CPU lacks (SIGILL)", device)
    name = signal.Signals(number).name if number in signal.valid_signals() else f"signal {number}"
    # Which signal follows from corrupted memory is a matter of chance.
    signature = "run: crash: SIGFPE" if number == signal.SIGFPE else MEMORY_CRASH
    return Run(_failure("crash", f"iree-run-module died with {name}", signature), device=device)


def wrong_values(result: int, message: str) -> Failure:
    return _failure("wrong_output", message, f"run: {WRONG_VALUES.format(result)}")


def _differing(run: Run, difference: Difference) -> Run:
    failure = _failure("wrong_output", difference.message, f"run: {difference.kind}")
    return replace(run, failure=failure, numbers=difference.numbers)


def _failure(
    kind: Literal["error", "crash", "hang", "wrong_output"], message: str, signature: str
) -> Failure:
    return Failure(stage="run", kind=kind, message=message, signature=signature)


def _skipped(reason: str, device: str = TASK) -> Run:
    return Run(skipped=f"The run was skipped: {reason}.", device=device)
