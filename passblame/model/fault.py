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
    place: str | None = None
    """The function in which the compiler crashed. It can change with the module or the release."""

    def matches(self, other: "Fault") -> bool:
        """One finding can show in many ways, so symptoms count only where a finding is missing."""
        if self.culprit and other.culprit and self.culprit != other.culprit:
            return False
        if self.rule and other.rule:
            return self.rule == other.rule
        return self.signature is not None and self.signature == other.signature

    @property
    def key(self) -> str:
        """For finding duplicates among the verdicts of unrelated modules.

        Faults with one key match, if they have a finding or a failure at all. `matches` follows
        one module's crash wherever it moves, but the crashes of two modules also have to be in
        one function. The service stores keys, so a new formula needs a migration.
        """
        if self.rule:
            return repr((self.culprit, str(self.rule), None))  # It may be an enum's member.
        return repr((self.culprit, None, self.signature, *filter(None, [self.place])))
