func.func @main(%arg0: tensor<?x4xi32>, %arg1: tensor<?x4xi32>) -> (tensor<?x4xi32>, tensor<?x8xi32>, tensor<?x4xi32>) {
  %s0 = arith.constant 0 : index
  %s1 = tensor.dim %arg0, %s0 : tensor<?x4xi32>
  %s2 = arith.constant 2 : index
  %s3 = arith.subi %s1, %s2 : index
  %t4 = tensor.extract_slice %arg0[1, 0] [%s3, 4] [1, 1] : tensor<?x4xi32> to tensor<?x4xi32>
  %s5 = arith.constant 0 : index
  %s6 = tensor.dim %arg0, %s5 : tensor<?x4xi32>
  %s7 = arith.constant 2 : index
  %s8 = arith.subi %s6, %s7 : index
  %t9 = tensor.extract_slice %arg1[1, 0] [%s8, 4] [1, 1] : tensor<?x4xi32> to tensor<?x4xi32>
  %s10 = arith.constant -1 : i32
  %s11 = arith.constant 0 : index
  %s12 = tensor.dim %arg0, %s11 : tensor<?x4xi32>
  %s13 = tensor.empty(%s12) : tensor<?x4xi32>
  %t14 = linalg.fill ins(%s10 : i32) outs(%s13 : tensor<?x4xi32>) -> tensor<?x4xi32>
  %s15 = arith.constant 0 : i32
  %t16 = tensor.pad %t14 low[0, 2] high[2, 2] { ^bb0(%p0: index, %p1: index): tensor.yield %s15 : i32 } : tensor<?x4xi32> to tensor<?x8xi32>
  %s24 = arith.constant 2 : index
  %s25 = arith.constant 0 : index
  %s26 = arith.constant 1 : index
  %t18 = scf.for %i19 = %s25 to %s24 step %s26 iter_args(%t17 = %t14) -> (tensor<?x4xi32>) {
    %s21 = arith.constant 0 : index
    %s22 = tensor.dim %t17, %s21 : tensor<?x4xi32>
    %s23 = tensor.empty(%s22) : tensor<?x4xi32>
    %t20 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0, d1)>], iterator_types = ["parallel", "parallel"]} ins(%t17, %t14 : tensor<?x4xi32>, tensor<?x4xi32>) outs(%s23 : tensor<?x4xi32>) {
    ^bb0(%a: i32, %b: i32, %out_muli: i32):
      %muli = arith.muli %a, %b : i32
      linalg.yield %muli : i32
    } -> (tensor<?x4xi32>)
    scf.yield %t20 : tensor<?x4xi32>
  }
  return %t9, %t16, %t18 : tensor<?x4xi32>, tensor<?x8xi32>, tensor<?x4xi32>
}
