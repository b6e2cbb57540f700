"""The script that a Python child starts with: it sets up the imports, then runs a module.

boot.py MODULE IREE_FOLDERS IMPORT_PATH
"""

import os
import runpy
import sys
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import module_from_spec


def main() -> None:
    module, iree_folders, import_path = sys.argv[1:]
    del sys.argv[1:]
    sys.path += import_path.split("\n")

    # `iree` is a namespace package. Left to the path, it would fill the gaps of one release
    # with modules of another.
    iree = ModuleSpec("iree", None, is_package=True)
    iree.submodule_search_locations = iree_folders.split("\n")
    sys.modules["iree"] = module_from_spec(iree)

    # The folder around our package cannot be listed, so the path would not find it.
    home = os.path.dirname(os.path.dirname(__file__))
    loader = SourceFileLoader("passblame", os.path.join(home, "__init__.py"))
    ours = ModuleSpec("passblame", loader, origin=loader.path, is_package=True)
    ours.submodule_search_locations = [home]
    ours.has_location = True
    sys.modules["passblame"] = module_from_spec(ours)
    loader.exec_module(sys.modules["passblame"])

    runpy.run_module(module, run_name="__main__", alter_sys=True)


if __name__ == "__main__":
    main()
