// Slices, updates, a constant and a loop, which the host program carries out.
func.func @main(%a: tensor<4x4xf32>, %b: tensor<?x4xf32>) -> (tensor<4x4xf32>, tensor<4x4xf32>, tensor<?x4xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %steps = arith.constant dense<[[1.0, 2.0, 3.0, 4.0]]> : tensor<1x4xf32>
  %ones = arith.constant dense<1.0> : tensor<2x4xf32>
  %r = scf.for %i = %c0 to %c3 step %c1 iter_args(%t = %a) -> tensor<4x4xf32> {
    %row = tensor.extract_slice %t[%i, 0] [1, 4] [1, 1] : tensor<4x4xf32> to tensor<1x4xf32>
    %sum = arith.addf %row, %steps : tensor<1x4xf32>
    %next = arith.addi %i, %c1 : index
    %u = tensor.insert_slice %sum into %t[%next, 0] [1, 4] [1, 1] : tensor<1x4xf32> into tensor<4x4xf32>
    scf.yield %u : tensor<4x4xf32>
  }
  %corner = tensor.extract %r[%c3, %c3] : tensor<4x4xf32>
  %marked = linalg.fill ins(%corner : f32) outs(%r : tensor<4x4xf32>) -> tensor<4x4xf32>
  %longer = tensor.concat dim(0) %b, %ones : (tensor<?x4xf32>, tensor<2x4xf32>) -> tensor<?x4xf32>
  return %r, %marked, %longer : tensor<4x4xf32>, tensor<4x4xf32>, tensor<?x4xf32>
}
