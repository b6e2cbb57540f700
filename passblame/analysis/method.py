"""The method: the questions that are put to the facts, in order. The first answer stands."""

from collections.abc import Callable

from passblame.analysis import (
    divergence,
    experiments,
    failures,
    inputs,
    kernels,
    residue,
    runtime,
    stacks,
)
from passblame.analysis.conclusion import Conclusion
from passblame.analysis.facts import Facts
from passblame.analysis.frontends import blaming
from passblame.analysis.symptom import headline
from passblame.analysis.values import miscomputing, mistakes, precision, races, undefined

QUESTIONS: tuple[Callable[[Facts], Conclusion | None], ...] = (
    failures.does_a_pass_fail,
    inputs.does_conversion_change_the_border,
    blaming.is_the_front_end_lowered_wrongly,
    inputs.is_the_input_at_fault,
    races.does_the_order_matter,
    miscomputing.does_a_pass_miscompute,
    precision.is_precision_lost,
    mistakes.does_the_run_only_do_as_written,
    kernels.does_a_kernel_go_wrong_first,
    stacks.does_a_buffer_come_first,
    divergence.does_the_host_explain_the_run,
    miscomputing.does_some_pass_miscompute,
    undefined.is_a_result_undefined,
    runtime.does_the_runtime_stray,
    # What is left cannot explain the run, and is a fault all the same.
    divergence.does_the_host_go_wrong,
    kernels.does_a_kernel_go_wrong,
    stacks.does_a_buffer_fit_no_stack,
    experiments.does_a_latent_fault_bite,
    inputs.does_conversion_explain_the_run,
    mistakes.would_a_run_miss_its_outputs,
)


def conclude(facts: Facts) -> Conclusion:
    answers = filter(None, (question(facts) for question in QUESTIONS))
    # Real data can decide a way through the program that the checks of shapes cannot follow.
    settled = ((one.suspects and miscomputing.culprit_by_values(facts)) or one for one in answers)
    answer = headline(settled, facts.job.symptom, facts.run.failure)
    return inputs.unless_the_inputs_misfit(facts, answer) if answer else residue.what_is_left(facts)
