"""Runs `@main` of a module on the real runtime, and exits 3 if that changed the caller's inputs.

python input_witness.py MODULE.vmfb 2x3xi32="1 2 3 4 5 6"...
"""

import sys

import iree.runtime as runtime
import numpy as np

CHANGED = 3


def main() -> int:
    module = runtime.load_vm_flatbuffer_file(sys.argv[1], driver="local-sync")
    arrays = []
    for text in sys.argv[2:]:
        shape, values = text.split("xi32=")
        arrays.append(np.array(values.split(), np.int32).reshape([*map(int, shape.split("x"))]))
    given = [runtime.asdevicearray(module._context.config.device, array) for array in arrays]
    module.main(*given)
    kept = all(
        (after.to_host() == before).all() for after, before in zip(given, arrays, strict=True)
    )
    return 0 if kept else CHANGED


if __name__ == "__main__":
    sys.exit(main())
