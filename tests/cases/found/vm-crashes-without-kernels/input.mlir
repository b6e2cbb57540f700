func.func @main(%arg0: tensor<?x3xi32>, %arg1: tensor<?x3xi32>, %arg2: tensor<?x3xi32>) -> (tensor<?x6xi32>, tensor<6x9xi32>, tensor<6x3xi32>) {
  %t0 = tensor.concat dim(0) %arg2, %arg2 : (tensor<?x3xi32>, tensor<?x3xi32>) -> tensor<?x3xi32>
  %t1 = tensor.concat dim(1) %t0, %t0 : (tensor<?x3xi32>, tensor<?x3xi32>) -> tensor<?x6xi32>
  %t2 = arith.constant dense<[[7, 7, 7], [7, 7, 7], [7, 7, 7], [7, 7, 7], [7, 7, 7], [7, 7, 7]]> : tensor<6x3xi32>
  %t3 = tensor.concat dim(1) %t2, %t2, %t2 : (tensor<6x3xi32>, tensor<6x3xi32>, tensor<6x3xi32>) -> tensor<6x9xi32>
  return %t1, %t3, %t2 : tensor<?x6xi32>, tensor<6x9xi32>, tensor<6x3xi32>
}
