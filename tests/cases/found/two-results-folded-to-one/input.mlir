func.func @main(%arg0: tensor<5x4xi32>, %arg1: tensor<3x4xi32>) -> (tensor<11x4xi32>, tensor<2x4xi32>, tensor<2x4xi32>) {
  %s0 = arith.constant 7 : i32
  %s1 = tensor.empty() : tensor<3x4xi32>
  %t2 = linalg.fill ins(%s0 : i32) outs(%s1 : tensor<3x4xi32>) -> tensor<3x4xi32>
  %t3 = tensor.concat dim(0) %arg0, %arg1, %arg1 : (tensor<5x4xi32>, tensor<3x4xi32>, tensor<3x4xi32>) -> tensor<11x4xi32>
  %s6 = tensor.empty() : tensor<3x4xi32>
  %t4, %t5 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0, d1)>], iterator_types = ["parallel", "parallel"]} ins(%t2, %t2 : tensor<3x4xi32>, tensor<3x4xi32>) outs(%s6, %s6 : tensor<3x4xi32>, tensor<3x4xi32>) {
  ^bb0(%a: i32, %b: i32, %out_subi: i32, %out_addi: i32):
    %subi = arith.subi %a, %b : i32
    %addi = arith.addi %a, %b : i32
    linalg.yield %subi, %addi : i32, i32
  } -> (tensor<3x4xi32>, tensor<3x4xi32>)
  %t7 = tensor.insert_slice %t5 into %t3[7, 0] [3, 4] [1, 1] : tensor<3x4xi32> into tensor<11x4xi32>
  %t8 = tensor.extract_slice %arg1[0, 0] [2, 4] [1, 1] : tensor<3x4xi32> to tensor<2x4xi32>
  %t9 = tensor.extract_slice %t4[0, 0] [2, 4] [1, 1] : tensor<3x4xi32> to tensor<2x4xi32>
  return %t7, %t8, %t9 : tensor<11x4xi32>, tensor<2x4xi32>, tensor<2x4xi32>
}
