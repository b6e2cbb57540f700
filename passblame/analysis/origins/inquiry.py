"""What is known of a failing pass, and the form of an answer to what its failure is about."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from passblame.analysis.origins.past import Moment, Past
from passblame.compiler.job import Job
from passblame.compiler.snapshots import FailingPass, Replay, Step
from passblame.compiler.snapshots.roles import CONSTANT_EVALUATOR
from passblame.model.constructs import FindMention, FindSource, Match, Mention, OpSeen
from passblame.model.findings import Finding
from passblame.sandbox.reader import Reader


@dataclass(frozen=True)
class Account:
    """With no fields set, the construct was not identified."""

    ops: Sequence[OpSeen] = ()
    """Of the IR that the failing pass got: those to show."""
    caption: str = "The error is about this:"
    new_op: Mention | None = None
    """The op in question, where the failing pass made it itself."""
    written: OpSeen | None = None
    """The op of the reporter's module that it goes back to."""
    maker: Moment | None = None
    made: str = ""
    """The construct, as a noun phrase."""
    lead: str = ""
    """The headline's start. It follows the maker's name, or else is a clause of its own."""
    brief: str = "makes something"
    """Follows the maker's name where `lead` is too long."""
    ending: str = ""
    """What follows the failing pass's name in the headline, if not just that it fails."""
    remedy: str | None = None
    findings: tuple[Finding, ...] = ()
    explanation: tuple[str, ...] = ()
    frames: str | None = None
    """Where a pass that hangs was found."""

    @property
    def says_why(self) -> bool:
        """Whether the headline can do without the compiler's own message."""
        return bool(self.lead and self.ending) and self.new_op is None


@dataclass(frozen=True)
class Inquiry:
    failing: FailingPass
    replayed: Replay
    past: Past

    @property
    def reader(self) -> Reader:
        return self.past.reader

    @property
    def job(self) -> Job:
        return self.failing.passes.job

    @property
    def step(self) -> Step:
        return self.failing.passes.steps[self.failing.index]

    @property
    def given(self) -> Path:
        return self.past.given.snapshot

    @property
    def is_error(self) -> bool:
        return self.failing.failure.kind == "error"

    @property
    def evaluates_constants(self) -> bool:
        """That pass runs a second compiler, for this machine's CPU and not for the target."""
        return self.step.pass_name == CONSTANT_EVALUATOR

    @property
    def error_location(self) -> str | None:
        """The first place that any of the errors gives. The first error's op may have none."""
        return next(filter(None, (error.location for error in self.failing.printed.errors)), None)

    @cached_property
    def subject(self) -> tuple[Mention, Match | None] | None:
        """The first op that the error prints, short of whole functions, and the same in the IR."""
        for error in self.failing.printed.errors[:1]:
            for mention in error.mentions:
                match = self.find(mention)
                if match is None or not match.op.holds_code:
                    return mention, match
        return None

    def find(self, mention: Mention) -> Match | None:
        return self.reader.ask(FindMention(self.given, self.step.scope.address, mention))

    def likely_source(self, made: Mention) -> list[OpSeen]:
        found = self.reader.ask(FindSource(self.given, self.step.scope.address, made))
        return [found] if found else []


def at(op: OpSeen) -> str:
    return f"{op.title} at {op.key.location}" if op.key.location else op.title


def stemming_from(title: str, written: OpSeen | None) -> str:
    """Names an op, and the reporter's op that it stems from."""
    if written is None:
        return title
    return at(written) if written.title == title else f"{title} from your {at(written)}"
