"""What the parent asks the reader about a twin."""

from dataclasses import dataclass

from passblame.reader.questions import Question, Scenario, Snapshot


@dataclass(frozen=True)
class ListSteps(Question[dict[str, str | None]]):
    """The kinds of step in a trace, in order, each with the source location of its first use."""

    snapshot: Snapshot
    scenario: Scenario

    handler = "passblame.twins.steps:list_steps"
    answer = dict[str, str | None]
