func.func @main(%x: tensor<?xf32>, %start: tensor<f32>) -> tensor<f32> {
  %r = linalg.reduce { arith.maximumf } ins(%x : tensor<?xf32>) outs(%start : tensor<f32>) dimensions = [0]
  return %r : tensor<f32>
}
