func.func @main(%a: tensor<3x2xf32>, %b: tensor<2x9xf32>, %c: tensor<3x9xf32>) -> tensor<3x9xf32> {
  %r = linalg.matmul ins(%a, %b : tensor<3x2xf32>, tensor<2x9xf32>) outs(%c : tensor<3x9xf32>) -> tensor<3x9xf32>
  return %r : tensor<3x9xf32>
}
