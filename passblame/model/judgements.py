"""What an oracle says of a snapshot. Unknown is never good."""

from dataclasses import dataclass

from passblame.model.findings import Finding


@dataclass(frozen=True)
class Good:
    pass


@dataclass(frozen=True)
class Bad:
    findings: tuple[Finding, ...] = ()
    """The deciding one first. Empty where the oracle only looks for a construct."""

    def came_back_in(self, other: "Judgement") -> bool:
        """Whether the other has the same deciding finding, and not just any."""
        if not isinstance(other, Bad):
            return False
        return not self.findings or any(map(self.findings[0].same_as, other.findings))


@dataclass(frozen=True)
class Unknown:
    reason: str


Judgement = Good | Bad | Unknown
