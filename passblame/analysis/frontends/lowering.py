"""What is known of the lowering of one call's front end."""

from dataclasses import dataclass

from passblame.model.frontends import Framework
from passblame.model.values import Met, Program, Reference


@dataclass(frozen=True)
class FrontEnd:
    dialect: str
    framework: Framework | None = None
    source: Reference | None = None
    """The reporter's own ops, if the framework executed them and they are defined."""
    unchecked: str | None = None
    """Why the lowering was not held against them."""
    wrong: Program | None = None
    """The first snapshot without front-end ops, if it differs from them."""
    met: Met | None = None
    """The framework against the expected outputs."""

    @property
    def evaluator(self) -> str:
        return self.framework.evaluator if self.framework else "passblame"

    @property
    def notes(self) -> tuple[str, ...]:
        if self.unchecked is None:
            return ()
        return (f"The lowering from {self.dialect} was not checked: {self.unchecked}.",)
