func.func @main(%arg0: tensor<2x2x7xf32>, %arg1: tensor<2x2x7xf32>) -> tensor<2x7x7xf32> {
  %v0 = tensor.empty() : tensor<2x7x2xf32>
  %v1 = linalg.transpose ins(%arg0 : tensor<2x2x7xf32>) outs(%v0 : tensor<2x7x2xf32>) permutation = [1, 2, 0]
  %v2 = tensor.empty() : tensor<2x7x7xf32>
  %v3 = arith.constant -3.0 : f32
  %v4 = linalg.fill ins(%v3 : f32) outs(%v2 : tensor<2x7x7xf32>) -> tensor<2x7x7xf32>
  %v5 = linalg.batch_matmul ins(%v1, %arg1 : tensor<2x7x2xf32>, tensor<2x2x7xf32>) outs(%v4 : tensor<2x7x7xf32>) -> tensor<2x7x7xf32>
  return %v5 : tensor<2x7x7xf32>
}
