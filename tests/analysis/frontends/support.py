import os
from importlib.util import find_spec

import pytest

import passblame

CPU = ("--iree-hal-target-backends=llvm-cpu", "--iree-llvmcpu-target-cpu=generic")


def need_pytorch():
    if find_spec("torch") is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("PyTorch is not installed")


def verdict_for(tmp_path, text, *inputs, **fields):
    module = tmp_path / "input.mlir"
    module.write_text(text)
    fields = {"flags": CPU, **fields}
    return passblame.bisect(passblame.Request(module=module, inputs=inputs, **fields))
