"""What is known of a failing pass, and the form of an answer to what its failure is about."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from passblame.analysis.origins.past import Moment, Past
from passblame.compiler.job import Job
from passblame.compiler.snapshots import FailingPass, Replay, Step
from passblame.model.constructs import FindMention, ListOpsAt, Match, Mention, OpSeen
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
    ending: str = ""
    """What follows the failing pass's name in the headline, if not just that it fails."""
    findings: tuple[Finding, ...] = ()
    explanation: tuple[str, ...] = ()
    frames: str | None = None
    """Where a pass that hangs was found."""


@dataclass(frozen=True)
class Inquiry:
    reader: Reader
    failing: FailingPass
    replayed: Replay
    past: Past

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
    def error_location(self) -> str | None:
        return next((error.location for error in self.failing.printed.errors[:1]), None)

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

    def ops_at(self, location: str | None) -> list[OpSeen]:
        """In the IR that the failing pass got."""
        address = self.step.scope.address
        return self.reader.ask(ListOpsAt(self.given, address, location)) if location else []

    def written_at(self, location: str | None, name: str = "") -> OpSeen | None:
        """The reporter's op at that place. An exporter may give several ops the same one."""
        found = self.reader.ask(ListOpsAt(self.past.source, (), location)) if location else []
        return max(found, key=lambda op: op.key.name == name, default=None)


def at(op: OpSeen) -> str:
    return f"{op.title} at {op.key.location}" if op.key.location else op.title


def stemming_from(written: OpSeen | None) -> str:
    return f" from your {at(written)}" if written else ""
