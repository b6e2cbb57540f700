import subprocess
import sys

import pytest

FRONT_END_OPS = "passblame.semantics.values.frontends.delegating"


@pytest.mark.parametrize(
    ("module", "heavy"),
    [
        ("passblame.semantics.child", {"pydantic", "ml_dtypes", "passblame.compiler.snapshots"}),
        ("passblame.semantics.child", {"jax", "jaxlib", "onnx", "torch", FRONT_END_OPS}),
        ("passblame.api", {"iree", "numpy", "service", "sqlalchemy", "httpx"}),
    ],
)
def test_start_up_loads_only_what_it_needs(module, heavy):
    script = f"import sys, {module}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert module in loaded
    assert not heavy & set(loaded)
