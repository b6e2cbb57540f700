func.func @main(%arg0: tensor<2xi32>) -> (tensor<2xi32>, tensor<2xi32>, tensor<2xi32>, tensor<1xi32>) {
  %s6 = arith.constant 4 : index
  %s7 = arith.constant 0 : index
  %s8 = arith.constant 1 : index
  %t1 = scf.for %i2 = %s7 to %s6 step %s8 iter_args(%t0 = %arg0) -> (tensor<2xi32>) {
    %t3 = tensor.concat dim(0) %t0, %t0 : (tensor<2xi32>, tensor<2xi32>) -> tensor<4xi32>
    %s5 = tensor.empty() : tensor<2xi32>
    %t4 = linalg.generic {indexing_maps = [affine_map<(d0) -> (d0)>, affine_map<(d0) -> (d0)>, affine_map<(d0) -> (d0)>], iterator_types = ["parallel"]} ins(%t0, %arg0 : tensor<2xi32>, tensor<2xi32>) outs(%s5 : tensor<2xi32>) {
    ^bb0(%a: i32, %b: i32, %out_muli: i32):
      %muli = arith.muli %a, %b : i32
      linalg.yield %muli : i32
    } -> (tensor<2xi32>)
    scf.yield %t4 : tensor<2xi32>
  }
  %t9 = arith.constant dense<[45, 46]> : tensor<2xi32>
  %s10 = arith.constant 0 : i32
  %s11 = tensor.empty() : tensor<2xi32>
  %t12 = linalg.fill ins(%s10 : i32) outs(%s11 : tensor<2xi32>) -> tensor<2xi32>
  %t13 = tensor.extract_slice %arg0[0] [2] [1] : tensor<2xi32> to tensor<2xi32>
  %t14 = tensor.insert_slice %t13 into %arg0[0] [2] [1] : tensor<2xi32> into tensor<2xi32>
  %t15 = tensor.extract_slice %arg0[0] [1] [2] : tensor<2xi32> to tensor<1xi32>
  %t16 = tensor.insert_slice %t15 into %arg0[1] [1] [1] : tensor<1xi32> into tensor<2xi32>
  return %t12, %t14, %t16, %t15 : tensor<2xi32>, tensor<2xi32>, tensor<2xi32>, tensor<1xi32>
}
