func.func @main(%arg0: tensor<?x2xi32>) -> (tensor<?x2xi32>, tensor<?x2xi32>, tensor<?x2xi32>) {
  %s0 = arith.constant 7 : i32
  %s1 = arith.constant 0 : index
  %s2 = tensor.dim %arg0, %s1 : tensor<?x2xi32>
  %s3 = tensor.empty(%s2) : tensor<?x2xi32>
  %t4 = linalg.fill ins(%s0 : i32) outs(%s3 : tensor<?x2xi32>) -> tensor<?x2xi32>
  %t5 = tensor.concat dim(0) %arg0, %t4 : (tensor<?x2xi32>, tensor<?x2xi32>) -> tensor<?x2xi32>
  %t6 = tensor.concat dim(0) %t4, %arg0 : (tensor<?x2xi32>, tensor<?x2xi32>) -> tensor<?x2xi32>
  %s25 = arith.constant 3 : index
  %s26 = arith.constant 0 : index
  %s27 = arith.constant 1 : index
  %t9, %t10 = scf.for %i11 = %s26 to %s25 step %s27 iter_args(%t7 = %arg0, %t8 = %t5) -> (tensor<?x2xi32>, tensor<?x2xi32>) {
    %s13 = arith.constant 0 : index
    %s14 = tensor.dim %t8, %s13 : tensor<?x2xi32>
    %s15 = tensor.empty(%s14) : tensor<?x2xi32>
    %t12 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0, d1)>], iterator_types = ["parallel", "parallel"]} ins(%t8, %t8 : tensor<?x2xi32>, tensor<?x2xi32>) outs(%s15 : tensor<?x2xi32>) {
    ^bb0(%a: i32, %b: i32, %out_muli: i32):
      %muli = arith.muli %a, %b : i32
      linalg.yield %muli : i32
    } -> (tensor<?x2xi32>)
    %s18 = arith.constant 0 : index
    %s19 = tensor.dim %t7, %s18 : tensor<?x2xi32>
    %s20 = tensor.empty(%s19) : tensor<?x2xi32>
    %t16, %t17 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0, d1)>], iterator_types = ["parallel", "parallel"]} ins(%t7, %t4 : tensor<?x2xi32>, tensor<?x2xi32>) outs(%s20, %s20 : tensor<?x2xi32>, tensor<?x2xi32>) {
    ^bb0(%a: i32, %b: i32, %out_addi: i32, %out_xori: i32):
      %addi = arith.addi %a, %b : i32
      %xori = arith.xori %a, %b : i32
      linalg.yield %addi, %xori : i32, i32
    } -> (tensor<?x2xi32>, tensor<?x2xi32>)
    %s22 = arith.constant 0 : index
    %s23 = tensor.dim %t8, %s22 : tensor<?x2xi32>
    %s24 = tensor.empty(%s23) : tensor<?x2xi32>
    %t21 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0, d1)>], iterator_types = ["parallel", "parallel"]} ins(%t8, %t12 : tensor<?x2xi32>, tensor<?x2xi32>) outs(%s24 : tensor<?x2xi32>) {
    ^bb0(%a: i32, %b: i32, %out_xori: i32):
      %xori = arith.xori %a, %b : i32
      linalg.yield %xori : i32
    } -> (tensor<?x2xi32>)
    scf.yield %t16, %t21 : tensor<?x2xi32>, tensor<?x2xi32>
  }
  %s28 = arith.constant 0 : index
  %s29 = tensor.dim %arg0, %s28 : tensor<?x2xi32>
  %s30 = arith.constant 0 : index
  %s31 = tensor.dim %t10, %s30 : tensor<?x2xi32>
  %s32 = arith.constant 13 : index
  %s33 = arith.subi %s31, %s32 : index
  %t34 = tensor.insert_slice %arg0 into %t5[%s33, 0] [%s29, 2] [2, 1] : tensor<?x2xi32> into tensor<?x2xi32>
  return %t6, %t9, %t34 : tensor<?x2xi32>, tensor<?x2xi32>, tensor<?x2xi32>
}
