"""What every verdict says of the values, whatever it concludes."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from passblame.analysis.headline import as_clause, first_that_fits
from passblame.analysis.values.evaluation import Evaluation
from passblame.compiler.flags import backends
from passblame.compiler.job import Job
from passblame.compiler.snapshots.compilation import fresh_folder
from passblame.model.findings import Kind
from passblame.model.values import SaveArrays
from passblame.sandbox.reader import Reader, ReaderError
from passblame.verdict import Tally


def tallies(evaluations: Sequence[Evaluation]) -> dict[Kind, Tally]:
    races = [one.race for one in evaluations if one.race]
    unseen = sum(race.reason is not None for race in races)
    compared = sum(one.compared.compared for one in evaluations)
    # Where nothing could be executed, not even the number of elements is known.
    unknown = sum(
        one.compared.unknown
        if one.compared.compared or one.compared.unknown
        else one.executed.elements or bool(one.executed.blocked or one.compared.reasons)
        for one in evaluations
    )
    found = {
        Kind.RACE: Tally(checked=len(races) - unseen, unknown=unseen),
        Kind.WRONG_VALUE: Tally(checked=compared, unknown=unknown),
    }
    return {kind: tally for kind, tally in found.items() if tally != Tally()}


def reasons(evaluations: Sequence[Evaluation]) -> Iterator[str]:
    for one in evaluations:
        if one.executed.blocked:
            yield f"@{one.call.function} could not be executed: {one.executed.blocked}"
        yield from one.compared.reasons
        if one.dispatches:
            yield from (*one.dispatches.reasons, *one.dispatches.doubts)
            yield from (f"only {some} were executed" for some in one.dispatches.sampled)
        if one.race and one.race.reason:
            yield f"no race could be looked for: {one.race.reason}"


def notes(evaluations: Sequence[Evaluation], made_clear: bool) -> Iterator[str]:
    """`made_clear` if the conclusion is about the program as written."""
    yield from dict.fromkeys(n for one in evaluations if one.lowering for n in one.lowering.notes)
    for one in evaluations:
        yield from one.notes
        if one.second_run:
            yield (
                f"passblame could not execute @{one.call.function} ({one.executed.blocked}), so a "
                f"second real run, with {one.second_run}, is the reference. "
                "Only a gross difference from it counts."
            )
        for trouble in () if made_clear else (one.executed.non_finite, one.executed.undefined):
            if trouble:
                yield f"Before any optimisation, {trouble.with_its_reach}."


def missed_besides(evaluations: Sequence[Evaluation], lowering_is_blamed: bool) -> Iterator[str]:
    """For a fault of IREE's, which is judged by the program and not by the expected outputs."""
    for one in evaluations:
        met = one.met
        if one.lowering and (lowering_is_blamed or not one.lowering.unchecked):
            met = one.lowering.met
        if met and met.finding and not met.by_rounding:
            program, message = _as_written([one]), met.finding.message
            yield f"Besides, even {program} misses the expected outputs: {message}."


def sentence(evaluations: Sequence[Evaluation], reach: str | None = None) -> str:
    """Whether the values were compared, for a verdict that finds nothing.

    `reach` says how far, where the snapshots are not those of a compile.
    """
    tally = tallies(evaluations).get(Kind.WRONG_VALUE, Tally())
    if not tally.checked:
        why = next(reasons(evaluations), "its results have no elements")
        return f"Its values were not compared: {why}."
    total = tally.checked + tally.unknown
    some = f"{tally.checked:,} of its {total:,}" if tally.unknown else f"All {total:,} of its"
    some = "Both of its" if (total, tally.unknown) == (2, 0) else some
    elements = "Its one result element agrees" if total == 1 else f"{some} result elements agree"
    second = next((one.second_run for one in evaluations if one.second_run), None)
    against = f"a second real run, with {second}" if second else _as_written(evaluations)
    if reach is not None:
        return f"{elements} with {against}{reach}."
    unrun = [one.dispatches for one in evaluations if one.real is None and one.compared.compared]
    if any(dispatches is None or dispatches.reasons for dispatches in unrun):
        left = "until its kernels are translated, and not all of those could be executed"
        return f"{elements} with {against} {left}."
    if doubts := [doubt for dispatches in unrun if dispatches for doubt in dispatches.doubts]:
        return f"{elements} with {against} until its kernels are translated, but {doubts[0]}."
    if any(dispatches and dispatches.sampled for dispatches in unrun):
        sample = "and so does what a sample of the workgroups writes in the last IR"
        return f"{elements} with {against} until its kernels are translated, {sample}."
    return f"{elements} with {against}{', in its last IR' * bool(unrun)}."


def all_clear(clear: str, of_values: str, evaluations: Sequence[Evaluation]) -> str:
    """A summary: `clear`, then the sentence `of_values`, or its gist where that is too long."""
    gist = "its values were not compared"
    if tallies(evaluations).get(Kind.WRONG_VALUE, Tally()).checked:
        gist = "its values are right as far as they could be compared"
        if leaves_kernels_out(evaluations):
            gist = "its values are right, but not every kernel's last IR could be executed"
    return first_that_fits(f"{clear}; {as_clause(of_values)}.", f"{clear}; {gist}.")


def leaves_kernels_out(evaluations: Sequence[Evaluation]) -> bool:
    """Whether some kernel's last IR was neither really run nor executed."""
    return any(one.dispatches and one.dispatches.left_out for one in evaluations)


def beyond_the_ir(job: Job, evaluations: Sequence[Evaluation]) -> Iterator[str]:
    """For kernels that were not run, and whose last snapshots showed nothing wrong."""
    unrun = [one.dispatches for one in evaluations if one.dispatches]
    total, left_out = sum(one.kernels for one in unrun), sum(one.left_out for one in unrun)
    if not total:
        return
    doubts = [doubt for one in unrun for doubt in one.doubts]
    if doubts:
        yield f"The last IR is not known to be right: {doubts[0]}."
    if left_out:
        yield f"{total - left_out:,} of {total:,} kernels were executed in their last IR."
    if doubts or left_out:
        return
    kernels = "The kernel's last IR is" if total == 1 else f"All {total:,} kernels' last IR is"
    yield f"{kernels} right, as found by executing the IR on the CPU."
    if sampled := [some for one in unrun for some in one.sampled]:
        yield f"That rests on a sample, such as {sampled[0]}. The others may still be wrong."
    if set(backends(job.flags)) - {"llvm-cpu", "vmvx"}:
        yield (
            "If a GPU gives other values, look to its driver, or to the backend that turns this IR "
            "into machine code. Another device, or another driver, can tell which."
        )


def _as_written(evaluations: Sequence[Evaluation]) -> str:
    lowerings = [one.lowering for one in evaluations if one.lowering]
    if unchecked := next((one for one in lowerings if one.unchecked), None):
        return f"the program as IREE lowers it from {unchecked.dialect}"
    return (
        f"the program as {lowerings[0].evaluator} executes it"
        if lowerings
        else "the program as written"
    )


def arrays(job: Job, reader: Reader, evaluation: Evaluation) -> tuple[dict[str, Path], list[str]]:
    """The `.npy` files for `--out`, and a note on those that are missing."""
    folder = fresh_folder(job, "arrays")
    try:
        saved = reader.ask(SaveArrays(evaluation.reference, evaluation.real or (), folder))
    except ReaderError as error:
        return {}, [f"The inputs and results could not be saved as .npy files: {error}."]
    large = ", ".join(name for name, fits in saved.items() if not fits)
    files = {name: folder / name for name, fits in saved.items() if fits}
    return files, [f"These files would be too large, and were not saved: {large}."] * bool(large)
