// Integers that a target may have to keep in two words, with carries between those.
func.func @main(%a: tensor<8xi64>, %b: tensor<8xi64>) -> tensor<8xi64> {
  %sum = arith.addi %a, %b : tensor<8xi64>
  %product = arith.muli %sum, %a : tensor<8xi64>
  %r = arith.subi %product, %b : tensor<8xi64>
  return %r : tensor<8xi64>
}
