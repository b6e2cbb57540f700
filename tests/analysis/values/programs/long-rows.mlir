// Reductions over rows that are long enough for subgroups to share.
func.func @main(%a: tensor<2x256xf32>, %b: tensor<3x128xi32>) -> (tensor<2x256xf32>, tensor<3xi32>, tensor<3xi32>) {
  %e = tensor.empty() : tensor<2x256xf32>
  %s = linalg.softmax dimension(1) ins(%a : tensor<2x256xf32>) outs(%e : tensor<2x256xf32>) -> tensor<2x256xf32>
  %zero = arith.constant 0 : i32
  %f = tensor.empty() : tensor<3xi32>
  %z = linalg.fill ins(%zero : i32) outs(%f : tensor<3xi32>) -> tensor<3xi32>
  %sum = linalg.reduce { arith.addi } ins(%b : tensor<3x128xi32>) outs(%z : tensor<3xi32>) dimensions = [1]
  %most = linalg.reduce { arith.maxsi } ins(%b : tensor<3x128xi32>) outs(%z : tensor<3xi32>) dimensions = [1]
  return %s, %sum, %most : tensor<2x256xf32>, tensor<3xi32>, tensor<3xi32>
}
