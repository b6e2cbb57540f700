"""A release whose `iree-opt` is the shell, and whose Python child runs what it is asked."""

import pytest

from passblame.sandbox import Tools
from passblame.sandbox.toolchain import Toolchain

OBEY = """
import json, sys
scope = {}
for line in sys.stdin:
    try:
        exec(json.loads(line), scope)
        print(json.dumps(scope.pop("answer", "done")), flush=True)
    except OSError as error:
        print(json.dumps(type(error).__name__), flush=True)
"""


@pytest.fixture
def tools(tmp_path):
    toolchain = Toolchain("3.0.0", tmp_path / "release")
    shell = toolchain.tool("iree-opt")
    shell.parent.mkdir(parents=True)
    shell.write_text('#!/bin/sh\neval "$1"\n')
    shell.chmod(0o755)
    (toolchain.site / "obey.py").write_text(OBEY)
    (tmp_path / "job").mkdir()
    return Tools(toolchain, tmp_path / "job", timeout=30)
