func.func @main(%arg0: tensor<?x4xi32>, %arg1: tensor<8x4xi32>) -> (tensor<?x12xi32>, tensor<?x7xi32>, tensor<8x4xi32>, tensor<?x12xi32>) {
  %t0 = tensor.concat dim(1) %arg0, %arg0, %arg0 : (tensor<?x4xi32>, tensor<?x4xi32>, tensor<?x4xi32>) -> tensor<?x12xi32>
  %s2 = arith.constant 0 : index
  %s3 = tensor.dim %t0, %s2 : tensor<?x12xi32>
  %s4 = tensor.empty(%s3) : tensor<?x12xi32>
  %t1 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0, d1)>], iterator_types = ["parallel", "parallel"]} ins(%t0, %t0 : tensor<?x12xi32>, tensor<?x12xi32>) outs(%s4 : tensor<?x12xi32>) {
  ^bb0(%a: i32, %b: i32, %out_muli: i32):
    %muli = arith.muli %a, %b : i32
    linalg.yield %muli : i32
  } -> (tensor<?x12xi32>)
  %s7 = tensor.empty() : tensor<8x4xi32>
  %t5, %t6 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0, d1)>], iterator_types = ["parallel", "parallel"]} ins(%arg1, %arg1 : tensor<8x4xi32>, tensor<8x4xi32>) outs(%s7, %s7 : tensor<8x4xi32>, tensor<8x4xi32>) {
  ^bb0(%a: i32, %b: i32, %out_addi: i32, %out_muli: i32):
    %addi = arith.addi %a, %b : i32
    %muli = arith.muli %a, %b : i32
    linalg.yield %addi, %muli : i32, i32
  } -> (tensor<8x4xi32>, tensor<8x4xi32>)
  %s8 = arith.constant 0 : index
  %s9 = tensor.dim %arg0, %s8 : tensor<?x4xi32>
  %t10 = tensor.insert_slice %arg0 into %t1[0, 6] [%s9, 4] [1, 1] : tensor<?x4xi32> into tensor<?x12xi32>
  %s11 = arith.constant 7 : i32
  %t12 = tensor.pad %arg0 low[2, 2] high[0, 1] { ^bb0(%p0: index, %p1: index): tensor.yield %s11 : i32 } : tensor<?x4xi32> to tensor<?x7xi32>
  %t13 = tensor.extract_slice %t6[3, 0] [1, 2] [2, 2] : tensor<8x4xi32> to tensor<1x2xi32>
  %t14 = tensor.insert_slice %t13 into %t5[2, 1] [1, 2] [1, 1] : tensor<1x2xi32> into tensor<8x4xi32>
  return %t10, %t12, %t14, %t1 : tensor<?x12xi32>, tensor<?x7xi32>, tensor<8x4xi32>, tensor<?x12xi32>
}
