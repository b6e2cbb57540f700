func.func @main(%arg0: tensor<3x3xi32>) -> (tensor<7x3xi32>, tensor<3x3xi32>) {
  %t0 = arith.constant dense<[[13, 4, 18], [49, 36, 32], [7, 45, 36]]> : tensor<3x3xi32>
  %s2 = tensor.empty() : tensor<3x3xi32>
  %t1 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0, d1)>], iterator_types = ["parallel", "parallel"]} ins(%t0, %t0 : tensor<3x3xi32>, tensor<3x3xi32>) outs(%s2 : tensor<3x3xi32>) {
  ^bb0(%a: i32, %b: i32, %out_muli: i32):
    %muli = arith.muli %a, %b : i32
    linalg.yield %muli : i32
  } -> (tensor<3x3xi32>)
  %s3 = arith.constant 0 : i32
  %t4 = tensor.pad %t0 low[2, 0] high[2, 0] { ^bb0(%p0: index, %p1: index): tensor.yield %s3 : i32 } : tensor<3x3xi32> to tensor<7x3xi32>
  %s6 = tensor.empty() : tensor<3x3xi32>
  %t5 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0, d1)>], iterator_types = ["parallel", "parallel"]} ins(%t1, %t0 : tensor<3x3xi32>, tensor<3x3xi32>) outs(%s6 : tensor<3x3xi32>) {
  ^bb0(%a: i32, %b: i32, %out_muli: i32):
    %muli = arith.muli %a, %b : i32
    linalg.yield %muli : i32
  } -> (tensor<3x3xi32>)
  %t7 = tensor.extract_slice %t5[0, 0] [2, 3] [1, 1] : tensor<3x3xi32> to tensor<2x3xi32>
  %t8 = tensor.insert_slice %t7 into %t5[1, 0] [2, 3] [1, 1] : tensor<2x3xi32> into tensor<3x3xi32>
  return %t4, %t8 : tensor<7x3xi32>, tensor<3x3xi32>
}
