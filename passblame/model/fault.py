"""The one meaning of "the same fault"."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Fault:
    """What stays of a fault when its module, its flags or its release change.

    A part is None where it is not known, or where the fault has none.
    """

    rule: str | None = None
    """Of the deciding finding."""
    signature: str | None = None
    """Of the failure of the real compiler or runtime."""
    culprit: str | None = None
    """The pass that made it: the trigger, where there is one."""

    def matches(self, other: "Fault") -> bool:
        """One finding can show in many ways, so symptoms count only where a finding is missing."""
        if self.culprit and other.culprit and self.culprit != other.culprit:
            return False
        if self.rule and other.rule:
            return self.rule == other.rule
        return self.signature is not None and self.signature == other.signature

    @property
    def key(self) -> str:
        """For an index. Faults with one key match, if they have a finding or a failure at all."""
        return repr((self.culprit, self.rule, None if self.rule else self.signature))
