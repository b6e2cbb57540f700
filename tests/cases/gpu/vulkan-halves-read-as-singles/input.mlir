// Widens halves, on a target that has no storage for them.
func.func @main(%a: tensor<3xf16>) -> tensor<3xf32> {
  %r = arith.extf %a : tensor<3xf16> to tensor<3xf32>
  return %r : tensor<3xf32>
}
