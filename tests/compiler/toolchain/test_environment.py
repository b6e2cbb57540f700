import os
import shutil
import sys
import venv

import pytest

from passblame.compiler.toolchain import from_environment, release
from passblame.errors import RequestError
from passblame.sandbox import Ending, Tools

DOUBLE = """func.func @main(%a: tensor<4xf32>) -> tensor<4xf32> {
  %0 = arith.addf %a, %a : tensor<4xf32>
  return %0 : tensor<4xf32>
}"""
REVISION = """
import sys
import iree.compiler.ir, iree.compiler.version
sys.stdin.readline()
print(iree.compiler.ir.Module.parse("module {}", iree.compiler.ir.Context()).operation.name,
      iree.compiler.version.VERSION, flush=True)
"""


def link_or_copy(source, target):
    try:
        os.link(source, target)
    except OSError:
        shutil.copy2(source, target)


def assert_works_confined(toolchain, folder):
    folder.mkdir()
    (folder / "double.mlir").write_text(DOUBLE)
    tools = Tools(toolchain, folder)
    flags = ["--iree-hal-target-backends=llvm-cpu", "--iree-llvmcpu-target-cpu=generic"]
    built = tools.run("iree-compile", ["double.mlir", *flags, "-o=double.vmfb"])
    assert (built.ending, built.stderr) == (Ending.OK, "")
    ran = tools.run("iree-run-module", ["--module=double.vmfb", "--input=4xf32=3"])
    assert "6 6 6 6" in ran.stdout
    (toolchain.site / "iree/revision.py").write_text(REVISION)
    with tools.python("iree.revision") as child:
        assert child.ask("").startswith("builtin.module 3.11.0")


def test_a_virtual_environment_with_a_space_in_its_path(tmp_path):
    root = tmp_path / "my nightly"
    venv.create(root, symlinks=True)
    (site,) = root.glob("lib/*/site-packages")
    shutil.copytree(release("3.11.0").site, site, copy_function=link_or_copy, dirs_exist_ok=True)
    toolchain = from_environment(root)
    assert (toolchain.version, toolchain.python) == ("3.11.0", root / "bin/python")
    assert_works_confined(toolchain, tmp_path / "job")


def test_a_build_tree_whose_bindings_are_links(tmp_path):
    wheels, build = release("3.11.0"), tmp_path / "build"
    for side, parts in {"compiler": ["compiler"], "runtime": ["runtime", "_runtime_libs"]}.items():
        package = build / side / "bindings/python/iree"
        package.mkdir(parents=True)
        for part in parts:
            (package / part).symlink_to(wheels.site / "iree" / part)
    (build / "CMakeCache.txt").write_text(f"Python3_EXECUTABLE:FILEPATH={sys.executable}\n")
    toolchain = from_environment(build)
    assert toolchain.version.startswith("3.11.0")
    assert_works_confined(toolchain, tmp_path / "job")


def test_a_folder_without_iree_is_refused_with_the_reason(tmp_path):
    with pytest.raises(RequestError, match="not a folder"):
        from_environment(tmp_path / "absent")
    with pytest.raises(RequestError, match="neither bin/python"):
        from_environment(tmp_path)
    venv.create(tmp_path, symlinks=True)
    with pytest.raises(RequestError, match="Install iree-base-compiler"):
        from_environment(tmp_path)
