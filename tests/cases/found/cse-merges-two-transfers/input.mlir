func.func @main(%arg0: tensor<6x4xi32>, %arg1: tensor<5x4xi32>) -> (tensor<6x8xi32>, tensor<6x8xi32>) {
  %s1 = tensor.empty() : tensor<6x4xi32>
  %t0 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0, d1)>], iterator_types = ["parallel", "parallel"]} ins(%arg0, %arg0 : tensor<6x4xi32>, tensor<6x4xi32>) outs(%s1 : tensor<6x4xi32>) {
  ^bb0(%a: i32, %b: i32, %out_subi: i32):
    %subi = arith.subi %a, %b : i32
    linalg.yield %subi : i32
  } -> (tensor<6x4xi32>)
  %t2 = tensor.concat dim(1) %t0, %arg0 : (tensor<6x4xi32>, tensor<6x4xi32>) -> tensor<6x8xi32>
  %s3 = arith.constant 0 : i32
  %s4 = tensor.empty() : tensor<6x8xi32>
  %t5 = linalg.fill ins(%s3 : i32) outs(%s4 : tensor<6x8xi32>) -> tensor<6x8xi32>
  %s7 = tensor.empty() : tensor<6x8xi32>
  %t6 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0, d1)>], iterator_types = ["parallel", "parallel"]} ins(%t5, %t5 : tensor<6x8xi32>, tensor<6x8xi32>) outs(%s7 : tensor<6x8xi32>) {
  ^bb0(%a: i32, %b: i32, %out_muli: i32):
    %muli = arith.muli %a, %b : i32
    linalg.yield %muli : i32
  } -> (tensor<6x8xi32>)
  return %t2, %t6 : tensor<6x8xi32>, tensor<6x8xi32>
}
