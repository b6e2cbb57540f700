func.func @main(%x: tensor<3xi32>, %y: tensor<4xi32>) -> tensor<4xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %table = arith.constant dense<[38, 33, 44, 40]> : tensor<4xi32>
  %r = scf.for %i = %c0 to %c2 step %c1 iter_args(%last = %y) -> tensor<4xi32> {
    %t = tensor.insert_slice %x into %table[%i] [3] [1] : tensor<3xi32> into tensor<4xi32>
    scf.yield %t : tensor<4xi32>
  }
  return %r : tensor<4xi32>
}
