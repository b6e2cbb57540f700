"""The reader's main loop: one question and one answer a line."""

import base64
import dataclasses
import gc
import json
import os
import pickle
import pkgutil
import sys
import traceback
from typing import Any

import passblame.reader.assessing  # noqa: F401  (Loaded while the parent waits for the compiler.)
from passblame.ir import ParseError
from passblame.reader.session import Session


def _plain(value: Any) -> Any:
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    return dict(value)


def _reply(session: Session, line: str) -> str:
    question = pickle.loads(base64.b64decode(line))
    try:
        answer = pkgutil.resolve_name(question.handler)(session, question)
        return json.dumps({"answer": answer}, default=_plain)
    except ParseError as error:
        return json.dumps({"error": f"a snapshot does not parse or verify: {error}"})
    except Exception as error:  # The parent reports it as unknown, with the cause.
        traceback.print_exc()
        return json.dumps({"error": f"passblame failed on a snapshot: {error!r}"})


def main() -> None:
    # Contents are compared along chains of dispatches as long as the program.
    sys.setrecursionlimit(200_000)
    gc.freeze()
    gc.set_threshold(100_000, 10, 10)
    # Native code must not print into the answers.
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    session = Session()
    for line in sys.stdin:
        print(_reply(session, line), file=answers, flush=True)
        # A module and its ops refer to each other, and hold much more than Python can see.
        gc.collect()


if __name__ == "__main__":
    main()
