func.func @main(%x: tensor<4x100000xf32>) -> tensor<4x100000xf32> {
  %r = linalg.softmax dimension(1) ins(%x : tensor<4x100000xf32>) outs(%x : tensor<4x100000xf32>) -> tensor<4x100000xf32>
  return %r : tensor<4x100000xf32>
}
