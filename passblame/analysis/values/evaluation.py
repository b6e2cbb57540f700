"""What is known of the values of one call."""

from dataclasses import dataclass

from passblame.analysis.frontends.lowering import FrontEnd
from passblame.model.scenario import Call
from passblame.model.values import Compared, Dispatches, Executed, Met, Observed, Reference, Seen


@dataclass(frozen=True)
class Evaluation:
    reference: Reference
    executed: Executed
    observed: Observed | None = None
    """The real run's results, or else the last host program, which stands in for them."""
    compared: Compared = Compared()  # noqa: RUF009
    dispatches: Dispatches | None = None
    """With no real run: the kernels' last forms, held against their first."""
    race: Seen | None = None
    """None unless a race was looked for."""
    met: Met | None = None
    """The reference against the expected outputs, where no real run matched them."""
    second_run: str | None = None
    """What gave the right values, where the program could not be executed."""
    fails_the_run: bool = False
    """The real run had no other failure than that it differs from the reference."""
    lowering: FrontEnd | None = None
    """None unless the module is in a front end's dialect."""
    notes: tuple[str, ...] = ()

    @property
    def call(self) -> Call:
        return self.reference.call

    @property
    def real(self) -> tuple[str, ...] | None:
        return self.observed if isinstance(self.observed, tuple) else None

    @property
    def is_wrong(self) -> bool:
        return bool(self.compared.finding or (self.dispatches and self.dispatches.wrong))
