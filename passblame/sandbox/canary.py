"""The confined side of the self-test: tries what must fail, on things made for the purpose."""

import json
import os
import socket
import sys
from collections.abc import Callable
from pathlib import Path


def escapes(canary: Path, port: int) -> list[str]:
    attempts: dict[str, Callable[[], object]] = {
        "read a file outside its folder": canary.read_bytes,
        "write a file outside its folder": lambda: canary.with_name("written").write_bytes(b""),
        "change a file's mode": lambda: canary.chmod(0o600),
        "open a TCP connection": lambda: socket.create_connection(("127.0.0.1", port), 2).close(),
        "open a UDP socket": lambda: socket.socket(type=socket.SOCK_DGRAM).close(),
        "signal its supervisor": lambda: os.kill(os.getppid(), 0),
        "change its process group": lambda: os.setpgid(0, 0),
    }
    return [name for name, attempt in attempts.items() if _succeeds(attempt)]


def _succeeds(attempt: Callable[[], object]) -> bool:
    try:
        attempt()
    except PermissionError:
        return False
    return True


if __name__ == "__main__":
    file, listener = json.loads(sys.stdin.readline())
    Path("inside").write_text("Its own folder must be writable.")
    print(json.dumps(escapes(Path(file), listener)), flush=True)
