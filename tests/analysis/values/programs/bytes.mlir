// Bytes, of which a target may be able to store only four at a time.
func.func @main(%a: tensor<7xi8>, %b: tensor<7xi8>) -> tensor<7xi8> {
  %r = arith.addi %a, %b : tensor<7xi8>
  return %r : tensor<7xi8>
}
