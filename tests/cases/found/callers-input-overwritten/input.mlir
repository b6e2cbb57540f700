func.func @main(%arg0: tensor<4xi32>, %arg1: tensor<3xi32>) -> (tensor<4xi32>, tensor<4xi32>) {
  %s0 = arith.constant -1 : i32
  %s1 = tensor.empty() : tensor<3xi32>
  %t2 = linalg.fill ins(%s0 : i32) outs(%s1 : tensor<3xi32>) -> tensor<3xi32>
  %t3 = arith.constant dense<[21, 25, 0, 1]> : tensor<4xi32>
  %t4 = tensor.insert_slice %t2 into %arg0[0] [3] [1] : tensor<3xi32> into tensor<4xi32>
  return %t3, %t4 : tensor<4xi32>, tensor<4xi32>
}
