func.func @main(%arg0: tensor<5x2xi32>) -> (tensor<5x2xi32>, tensor<15x2xi32>, tensor<15x2xi32>) {
  %t0 = tensor.concat dim(0) %arg0, %arg0 : (tensor<5x2xi32>, tensor<5x2xi32>) -> tensor<10x2xi32>
  %t1 = tensor.concat dim(0) %arg0, %t0 : (tensor<5x2xi32>, tensor<10x2xi32>) -> tensor<15x2xi32>
  %s12 = arith.constant 3 : index
  %s13 = arith.constant 0 : index
  %s14 = arith.constant 1 : index
  %t4, %t5 = scf.for %i6 = %s13 to %s12 step %s14 iter_args(%t2 = %arg0, %t3 = %arg0) -> (tensor<5x2xi32>, tensor<5x2xi32>) {
    %t7 = tensor.extract_slice %t2[%i6, 0] [2, 2] [2, 1] : tensor<5x2xi32> to tensor<2x2xi32>
    %t8 = tensor.extract_slice %t7[1, 0] [1, 2] [1, 1] : tensor<2x2xi32> to tensor<1x2xi32>
    %s10 = tensor.empty() : tensor<5x2xi32>
    %t9 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0, d1)>], iterator_types = ["parallel", "parallel"]} ins(%t2, %t3 : tensor<5x2xi32>, tensor<5x2xi32>) outs(%s10 : tensor<5x2xi32>) {
    ^bb0(%a: i32, %b: i32, %out_muli: i32):
      %muli = arith.muli %a, %b : i32
      linalg.yield %muli : i32
    } -> (tensor<5x2xi32>)
    %t11 = tensor.insert_slice %t7 into %t3[2, 0] [2, 2] [1, 1] : tensor<2x2xi32> into tensor<5x2xi32>
    scf.yield %t11, %t9 : tensor<5x2xi32>, tensor<5x2xi32>
  }
  %t15 = tensor.insert_slice %arg0 into %t1[4, 0] [5, 2] [1, 1] : tensor<5x2xi32> into tensor<15x2xi32>
  %t16 = arith.constant dense<[[35, 2], [11, 40], [33, 32], [1, 34], [49, 11], [5, 5], [15, 25], [46, 44], [40, 37], [1, 46], [2, 4], [11, 3], [44, 24], [39, 5], [10, 5]]> : tensor<15x2xi32>
  return %t5, %t15, %t16 : tensor<5x2xi32>, tensor<15x2xi32>, tensor<15x2xi32>
}
