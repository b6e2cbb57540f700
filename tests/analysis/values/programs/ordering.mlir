// Sorts rows, sums them up from the left, and scatters them.
func.func @main(%a: tensor<3x5xi32>, %into: tensor<4x5xi32>) -> tensor<4x5xi32> {
  %sorted = "stablehlo.sort"(%a) <{dimension = 1 : i64}> ({
  ^bb0(%x: tensor<i32>, %y: tensor<i32>):
    %less = stablehlo.compare LT, %x, %y : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %less : tensor<i1>
  }) : (tensor<3x5xi32>) -> tensor<3x5xi32>
  %e = tensor.empty() : tensor<3x5xi32>
  %z = arith.constant dense<0> : tensor<3xi32>
  %sums:2 = iree_linalg_ext.scan dimension(1) inclusive(true) ins(%sorted : tensor<3x5xi32>) outs(%e, %z : tensor<3x5xi32>, tensor<3xi32>) {
  ^bb0(%x: i32, %y: i32):
    %s = arith.addi %x, %y : i32
    iree_linalg_ext.yield %s : i32
  } -> tensor<3x5xi32>, tensor<3xi32>
  %rows = util.unfoldable_constant dense<[[3], [0], [1]]> : tensor<3x1xi32>
  %r = iree_linalg_ext.scatter dimension_map = [0] unique_indices(true)
    ins(%sums#0, %rows : tensor<3x5xi32>, tensor<3x1xi32>) outs(%into : tensor<4x5xi32>) {
  ^bb0(%x: i32, %y: i32):
    iree_linalg_ext.yield %x : i32
  } -> tensor<4x5xi32>
  return %r : tensor<4x5xi32>
}
