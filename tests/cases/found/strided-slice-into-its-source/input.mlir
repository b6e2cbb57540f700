func.func @main(%arg0: tensor<5x3xi32>) -> (tensor<5x3xi32>, tensor<3x4xi32>, tensor<5x9xi32>, tensor<5x3xi32>) {
  %t0 = tensor.extract_slice %arg0[0, 0] [3, 2] [2, 2] : tensor<5x3xi32> to tensor<3x2xi32>
  %t1 = tensor.insert_slice %t0 into %arg0[2, 0] [3, 2] [1, 1] : tensor<3x2xi32> into tensor<5x3xi32>
  %t2 = tensor.concat dim(1) %t0, %t0 : (tensor<3x2xi32>, tensor<3x2xi32>) -> tensor<3x4xi32>
  %t3 = arith.constant dense<[[7, 7, 7], [7, 7, 7], [7, 7, 7], [7, 7, 7], [7, 7, 7]]> : tensor<5x3xi32>
  %t4 = tensor.concat dim(1) %arg0, %t3, %arg0 : (tensor<5x3xi32>, tensor<5x3xi32>, tensor<5x3xi32>) -> tensor<5x9xi32>
  return %t1, %t2, %t4, %t3 : tensor<5x3xi32>, tensor<3x4xi32>, tensor<5x9xi32>, tensor<5x3xi32>
}
