"""Asks the reader, restarts it when it dies, and validates what it says."""

import base64
import json
import pickle
from functools import cache
from typing import Any, Self, TypeVar

from pydantic import TypeAdapter, ValidationError

from passblame.findings import Kind
from passblame.process import Child, ChildError, Tools
from passblame.reader.questions import Assessment, Question

A = TypeVar("A")


class ReaderError(Exception):
    """The reader could not answer. Whatever was asked about is unknown."""


@cache
def _adapter(answer: Any) -> TypeAdapter[Any]:
    return TypeAdapter(answer)


class Reader:
    def __init__(self, tools: Tools) -> None:
        self._tools = tools
        # Started at once, so that it loads the bindings while the compiler works.
        self._child: Child | None = self._start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._child:
            self._child.close()

    def _start(self) -> Child:
        return self._tools.python("passblame.reader.child")

    def ask(self, question: Question[A]) -> A:
        self._child = self._child or self._start()
        try:
            # Pickles go only towards the confined child. What comes back is JSON.
            reply = json.loads(self._child.ask(base64.b64encode(pickle.dumps(question)).decode()))
            if "error" in reply:
                raise ReaderError(str(reply["error"])[:400])
            answer: A = _adapter(question.answer).validate_python(reply["answer"])
        except ChildError as error:
            self._child = None
            raise ReaderError(f"the process that reads IR stopped: {error}") from None
        except (ValueError, KeyError, TypeError, ValidationError):
            raise ReaderError(
                "the process that reads IR gave an answer that makes no sense"
            ) from None
        return answer

    def assess(self, question: Question[Assessment]) -> Assessment:
        try:
            return self.ask(question)
        except ReaderError as error:
            return unreadable(str(error))


def unreadable(reason: str) -> Assessment:
    return Assessment(unknown={Kind.BINDING_SIZE: 1}, reasons=(reason,), complete=False)
