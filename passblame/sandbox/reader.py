"""Asks the reader, restarts it when it dies, and validates what it says."""

import base64
import json
import os
import pickle
import sys
import threading
from functools import cache
from typing import Any, Self, TypeVar, get_args

from pydantic import TypeAdapter

from passblame.errors import CancelledError, InternalError, KilledError
from passblame.model.checked import Checked, unreadable
from passblame.model.questions import Question, ValuesQuestion
from passblame.sandbox import Child, ChildError, Tools

A = TypeVar("A")


class ReaderError(Exception):
    """The reader could not answer. Whatever was asked about is unknown."""


@cache
def _adapter(answer: Any) -> TypeAdapter[Any]:
    return TypeAdapter(answer)


def _answer_type(question: Any) -> Any:
    return get_args(question.__orig_bases__[0])[0]


class Reader:
    def __init__(self, tools: Tools, *, values_apart: bool = False) -> None:
        """With `values_apart` a second process executes programs, while the first checks them."""
        self._tools = tools
        self._closed, self._turn = False, threading.Lock()
        self.bugs: list[InternalError] = []
        """The mistakes of our own that the reader has met. Each left something unknown."""
        # Started at once, so that it loads the bindings while the compiler works.
        self._child: Child | None = self._start()
        self._for_values: Reader | None = Reader(tools) if values_apart else None
        if self._for_values:
            self._for_values.bugs = self.bugs

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @property
    def values_apart(self) -> bool:
        return self._for_values is not None

    def close(self) -> None:
        """A question that another thread is waiting on, or asks later, raises `CancelledError`."""
        self._closed = True
        if child := self._child:
            child.close()
        if self._for_values:
            self._for_values.close()

    def ask(self, question: Question[A]) -> A:
        """Raises `KilledError` if the machine kills the reader twice over."""
        is_about_values = isinstance(question, ValuesQuestion)
        if self._for_values and is_about_values:
            return self._for_values.ask(question)
        # Pickles go only towards the confined child. What comes back is JSON.
        line = base64.b64encode(pickle.dumps(question)).decode()
        try:
            try:
                reply = json.loads(self._exchange(line))
            except KilledError:
                reply = json.loads(self._exchange(line))
            for traceback in reply["bugs"][:4]:
                self._note(InternalError(str(traceback)))
            if "error" in reply:
                raise ReaderError(str(reply["error"])[:400])
            answer: A = _adapter(_answer_type(question)).validate_python(reply["answer"])
        except ChildError as error:
            raise ReaderError(f"the process that reads IR stopped: {error}") from None
        except (ValueError, KeyError, TypeError):
            raise ReaderError(
                "the process that reads IR gave an answer that makes no sense"
            ) from None
        return answer

    def check(self, question: Question[Checked]) -> Checked:
        try:
            return self.ask(question)
        except ReaderError as error:
            return unreadable(str(error))

    def _start(self) -> Child:
        return self._tools.python("passblame.semantics.child")

    def _exchange(self, line: str) -> str:
        with self._turn:
            try:
                if not self._closed:
                    self._child = self._child or self._start()
                    return self._child.ask(line)
            except (ChildError, KilledError):
                self._child = None
                if not self._closed:
                    raise
        raise CancelledError

    def _note(self, bug: InternalError) -> None:
        self.bugs.append(bug)
        if os.environ.get("PASSBLAME_STRICT"):
            raise bug
        if os.environ.get("PASSBLAME_DEBUG"):
            print(bug, file=sys.stderr)
