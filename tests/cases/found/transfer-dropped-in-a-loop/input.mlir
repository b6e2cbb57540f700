func.func @main(%arg0: tensor<4xi32>, %arg1: tensor<2xi32>) -> (tensor<2xi32>, tensor<2xi32>) {
  %s0 = arith.constant 0 : i32
  %s1 = tensor.empty() : tensor<2xi32>
  %t2 = linalg.fill ins(%s0 : i32) outs(%s1 : tensor<2xi32>) -> tensor<2xi32>
  %t3 = tensor.extract_slice %arg1[0] [2] [1] : tensor<2xi32> to tensor<2xi32>
  %s11 = arith.constant 4 : index
  %s12 = arith.constant 0 : index
  %s13 = arith.constant 1 : index
  %t5 = scf.for %i6 = %s12 to %s11 step %s13 iter_args(%t4 = %t3) -> (tensor<2xi32>) {
    %t7 = tensor.extract_slice %t3[1] [1] [1] : tensor<2xi32> to tensor<1xi32>
    %s9 = tensor.empty() : tensor<2xi32>
    %t8 = linalg.generic {indexing_maps = [affine_map<(d0) -> (d0)>, affine_map<(d0) -> (d0)>, affine_map<(d0) -> (d0)>], iterator_types = ["parallel"]} ins(%arg1, %arg1 : tensor<2xi32>, tensor<2xi32>) outs(%s9 : tensor<2xi32>) {
    ^bb0(%a: i32, %b: i32, %out_addi: i32):
      %addi = arith.addi %a, %b : i32
      linalg.yield %addi : i32
    } -> (tensor<2xi32>)
    %t10 = tensor.insert_slice %t7 into %t4[1] [1] [1] : tensor<1xi32> into tensor<2xi32>
    scf.yield %t10 : tensor<2xi32>
  }
  return %t2, %t5 : tensor<2xi32>, tensor<2xi32>
}
