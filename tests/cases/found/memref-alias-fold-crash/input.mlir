func.func @main(%arg0: tensor<?x4xi32>, %arg1: tensor<?x4xi32>) -> (tensor<?x4xi32>, tensor<?x4xi32>, tensor<1x4xi32>) {
  %s2 = arith.constant 0 : index
  %s3 = tensor.dim %arg1, %s2 : tensor<?x4xi32>
  %s4 = tensor.empty(%s3) : tensor<?x4xi32>
  %t0, %t1 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0, d1)>], iterator_types = ["parallel", "parallel"]} ins(%arg1, %arg1 : tensor<?x4xi32>, tensor<?x4xi32>) outs(%s4, %s4 : tensor<?x4xi32>, tensor<?x4xi32>) {
  ^bb0(%a: i32, %b: i32, %out_addi: i32, %out_xori: i32):
    %addi = arith.addi %a, %b : i32
    %xori = arith.xori %a, %b : i32
    linalg.yield %addi, %xori : i32, i32
  } -> (tensor<?x4xi32>, tensor<?x4xi32>)
  %s5 = arith.constant 0 : index
  %s6 = tensor.dim %arg0, %s5 : tensor<?x4xi32>
  %t7 = tensor.insert_slice %arg0 into %t0[0, 0] [%s6, 4] [1, 1] : tensor<?x4xi32> into tensor<?x4xi32>
  %s8 = arith.constant 0 : index
  %s9 = tensor.dim %arg1, %s8 : tensor<?x4xi32>
  %s10 = arith.constant 3 : index
  %s11 = arith.subi %s9, %s10 : index
  %t12 = tensor.extract_slice %arg1[%s11, 0] [1, 4] [2, 1] : tensor<?x4xi32> to tensor<1x4xi32>
  return %t1, %t7, %t12 : tensor<?x4xi32>, tensor<?x4xi32>, tensor<1x4xi32>
}
