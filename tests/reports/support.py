"""Small modules and commands that the tests dress up as reports."""


def module(name="main", size=4):
    return (
        f"func.func @{name}(%x: tensor<{size}xi32>) -> tensor<{size}xi32> {{\n"
        f"  %y = arith.addi %x, %x : tensor<{size}xi32>\n"
        f"  return %y : tensor<{size}xi32>\n"
        "}\n"
    )


def fence(text, tag=""):
    return f"\n```{tag}\n{text.rstrip()}\n```\n"


CPU = "--iree-hal-target-backends=llvm-cpu"
GENERIC = "--iree-llvmcpu-target-cpu=generic"
BAD = module(size=4)
GOOD = module(size=8)
COMMANDS = (
    f"iree-compile a.mlir {CPU} -o a.vmfb\n"
    "iree-run-module --module=a.vmfb --function=main --input=4xi32=1\n"
)


def located(size=4):
    """As JAX prints it, with aliases for the locations before and after."""
    return (
        '#loc1 = loc("x")\n'
        "module @jit_f attributes {mhlo.num_partitions = 1 : i32} {\n"
        f'  func.func public @main(%arg0: tensor<{size}xi32> loc("x"))'
        f' -> (tensor<{size}xi32> {{jax.result_info = "result"}}) {{\n'
        f"    %0 = stablehlo.add %arg0, %arg0 : tensor<{size}xi32> loc(#loc3)\n"
        f"    return %0 : tensor<{size}xi32> loc(#loc)\n"
        "  } loc(#loc1)\n"
        "} loc(#loc)\n"
        "#loc = loc(unknown)\n"
        '#loc2 = loc("/home/me/f (1).py":3:0 to :9)\n'
        '#loc3 = loc("jit(f)/add"(#loc2))\n'
    )
