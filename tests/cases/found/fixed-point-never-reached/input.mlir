func.func @main(%arg0: tensor<6x4xi32>) -> (tensor<18x4xi32>, tensor<6x4xi32>) {
  %s0 = arith.constant 0 : i32
  %s1 = tensor.empty() : tensor<6x4xi32>
  %t2 = linalg.fill ins(%s0 : i32) outs(%s1 : tensor<6x4xi32>) -> tensor<6x4xi32>
  %s3 = arith.constant 0 : i32
  %s4 = tensor.empty() : tensor<6x4xi32>
  %t5 = linalg.fill ins(%s3 : i32) outs(%s4 : tensor<6x4xi32>) -> tensor<6x4xi32>
  %t6 = tensor.concat dim(0) %t2, %t5, %t2 : (tensor<6x4xi32>, tensor<6x4xi32>, tensor<6x4xi32>) -> tensor<18x4xi32>
  %s16 = arith.constant 2 : index
  %s17 = arith.constant 0 : index
  %s18 = arith.constant 1 : index
  %t9, %t10 = scf.for %i11 = %s17 to %s16 step %s18 iter_args(%t7 = %t5, %t8 = %t6) -> (tensor<6x4xi32>, tensor<18x4xi32>) {
    %t12 = tensor.extract_slice %t8[%i11, 0] [15, 3] [1, 1] : tensor<18x4xi32> to tensor<15x3xi32>
    %t13 = tensor.extract_slice %t12[%i11, 0] [2, 3] [1, 1] : tensor<15x3xi32> to tensor<2x3xi32>
    %t14 = tensor.insert_slice %t13 into %t7[%i11, 1] [2, 3] [1, 1] : tensor<2x3xi32> into tensor<6x4xi32>
    %t15 = tensor.insert_slice %t12 into %t8[%i11, 1] [15, 3] [1, 1] : tensor<15x3xi32> into tensor<18x4xi32>
    scf.yield %t14, %t15 : tensor<6x4xi32>, tensor<18x4xi32>
  }
  %t19 = tensor.extract_slice %t9[2, 0] [4, 2] [1, 1] : tensor<6x4xi32> to tensor<4x2xi32>
  %t20 = tensor.insert_slice %t19 into %t9[0, 1] [4, 2] [1, 2] : tensor<4x2xi32> into tensor<6x4xi32>
  return %t10, %t20 : tensor<18x4xi32>, tensor<6x4xi32>
}
