// A tensor of one element, whose binding has a fixed size.
func.func @main(%a: tensor<8xi32>, %b: tensor<i32>) -> tensor<8xi32> {
  %e = tensor.empty() : tensor<8xi32>
  %all = linalg.broadcast ins(%b : tensor<i32>) outs(%e : tensor<8xi32>) dimensions = [0]
  %r = arith.subi %a, %all : tensor<8xi32>
  return %r : tensor<8xi32>
}
