func.func @main(%arg0: tensor<8x4xi32>, %arg1: tensor<?x4xi32>) -> (tensor<?x4xi32>, tensor<?x4xi32>, tensor<?x4xi32>) {
  %s2 = arith.constant 0 : index
  %s3 = tensor.dim %arg1, %s2 : tensor<?x4xi32>
  %s4 = tensor.empty(%s3) : tensor<?x4xi32>
  %t0, %t1 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0, d1)>], iterator_types = ["parallel", "parallel"]} ins(%arg1, %arg1 : tensor<?x4xi32>, tensor<?x4xi32>) outs(%s4, %s4 : tensor<?x4xi32>, tensor<?x4xi32>) {
  ^bb0(%a: i32, %b: i32, %out_muli: i32, %out_xori: i32):
    %muli = arith.muli %a, %b : i32
    %xori = arith.xori %a, %b : i32
    linalg.yield %muli, %xori : i32, i32
  } -> (tensor<?x4xi32>, tensor<?x4xi32>)
  %t5 = tensor.extract_slice %arg0[7, 1] [1, 3] [2, 1] : tensor<8x4xi32> to tensor<1x3xi32>
  %s6 = arith.constant 0 : index
  %s7 = tensor.dim %t0, %s6 : tensor<?x4xi32>
  %s8 = arith.constant 7 : index
  %s9 = arith.subi %s7, %s8 : index
  %s10 = arith.constant 0 : index
  %s11 = tensor.dim %arg1, %s10 : tensor<?x4xi32>
  %s12 = arith.constant 6 : index
  %s13 = arith.subi %s11, %s12 : index
  %t14 = tensor.extract_slice %t0[%s13, 0] [%s9, 4] [1, 1] : tensor<?x4xi32> to tensor<?x4xi32>
  %s22 = arith.constant 0 : index
  %s23 = tensor.dim %t14, %s22 : tensor<?x4xi32>
  %s24 = arith.constant 2 : index
  %s25 = arith.addi %s23, %s24 : index
  %s26 = arith.constant 0 : index
  %s27 = arith.constant 1 : index
  %t16 = scf.for %i17 = %s26 to %s25 step %s27 iter_args(%t15 = %t14) -> (tensor<?x4xi32>) {
    %s19 = arith.constant 0 : index
    %s20 = tensor.dim %t15, %s19 : tensor<?x4xi32>
    %s21 = tensor.empty(%s20) : tensor<?x4xi32>
    %t18 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0, d1)>], iterator_types = ["parallel", "parallel"]} ins(%t15, %t15 : tensor<?x4xi32>, tensor<?x4xi32>) outs(%s21 : tensor<?x4xi32>) {
    ^bb0(%a: i32, %b: i32, %out_addi: i32):
      %addi = arith.addi %a, %b : i32
      linalg.yield %addi : i32
    } -> (tensor<?x4xi32>)
    scf.yield %t18 : tensor<?x4xi32>
  }
  %t28 = tensor.concat dim(0) %t16, %arg1 : (tensor<?x4xi32>, tensor<?x4xi32>) -> tensor<?x4xi32>
  %t29 = tensor.insert_slice %t5 into %t14[0, 1] [1, 3] [1, 1] : tensor<1x3xi32> into tensor<?x4xi32>
  return %t1, %t28, %t29 : tensor<?x4xi32>, tensor<?x4xi32>, tensor<?x4xi32>
}
