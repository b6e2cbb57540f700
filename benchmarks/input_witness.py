"""Runs `@main` of a module on the real runtime, and exits 3 if that changed the caller's inputs.

python input_witness.py MODULE.vmfb 2x3xi32="1 2 3 4 5 6"...
"""

import sys

import iree.runtime as runtime
import numpy as np

CHANGED = 3
_TYPES = {
    **{f"i{bits}": (f"int{bits}", f"INT_{bits}") for bits in (8, 16, 32, 64)},
    **{f"f{bits}": (f"float{bits}", f"FLOAT_{bits}") for bits in (16, 32)},
    "bf16": ("float32", "BFLOAT_16"),
}


def changes_its_inputs(module: runtime.system_api.BoundModule, shift: int) -> bool:
    device, arrays, given = module._context.config.device, [], []
    for text in sys.argv[2:]:
        type_, values = text.split("=")
        *shape, element = type_.split("x")
        dtype, code = _TYPES[element]
        array = (np.array(values.split(), float) + shift * ("f" in element)).astype(dtype)
        array = (array.view(np.uint32) >> 16).astype(np.uint16) if element == "bf16" else array
        arrays.append(array.reshape([*map(int, shape)]))
        given.append(
            device.allocator.allocate_buffer_copy(
                runtime.MemoryType.DEVICE_LOCAL | runtime.MemoryType.HOST_VISIBLE,
                runtime.BufferUsage.DEFAULT | runtime.BufferUsage.MAPPING,
                device,
                arrays[-1],
                getattr(runtime.HalElementType, code),
            )
        )
    module.main(*given)
    after = (view.map().asarray(a.shape, a.dtype) for view, a in zip(given, arrays, strict=True))
    return not all(map(np.array_equal, after, arrays))


def main() -> int:
    module = runtime.load_vm_flatbuffer_file(sys.argv[1], driver="local-sync")
    # A write may store what was there, so other floats are tried too. Integers may be indices.
    return CHANGED if any(changes_its_inputs(module, shift) for shift in (0, 1)) else 0


if __name__ == "__main__":
    sys.exit(main())
