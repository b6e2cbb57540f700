"""Finds out whether confinement holds on this machine, by trying it."""

import json
import socket
import tempfile
from functools import cache
from pathlib import Path

from passblame.errors import SetupError
from passblame.sandbox import access
from passblame.sandbox.child import ChildError
from passblame.sandbox.limits import Limits
from passblame.sandbox.toolchain import Toolchain
from passblame.sandbox.tools import Tools


@cache
def confinement_problem() -> str | None:
    """None if confinement holds, or else a clause that says why not. It is tried only once."""
    if problem := access.missing_support():
        return problem
    try:
        escapes = try_escapes(confined=True)
    except (ChildError, SetupError, OSError) as error:
        return f"a confined test process did not run ({error})"
    return f"a confined test process could {', '.join(escapes)}" if escapes else None


def try_escapes(*, confined: bool) -> list[str]:
    with (
        tempfile.TemporaryDirectory(prefix="passblame-") as outside,
        socket.create_server(("127.0.0.1", 0)) as listener,
    ):
        folder, canary = Path(outside, "job"), Path(outside, "canary")
        folder.mkdir()
        canary.write_text("A confined process must not see this.")
        tools = Tools(Toolchain("none", folder), folder, 60, confined, limits=Limits())
        with tools.python("passblame.sandbox.canary") as child:
            answer = child.ask(json.dumps([str(canary), listener.getsockname()[1]]))
    return list(json.loads(answer))
