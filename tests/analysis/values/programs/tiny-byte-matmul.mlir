func.func @main(%a: tensor<8x12xi8>, %b: tensor<12x12xi8>) -> tensor<8x12xi8> {
  %z = arith.constant dense<0> : tensor<8x12xi8>
  %r = linalg.matmul ins(%a, %b : tensor<8x12xi8>, tensor<12x12xi8>) outs(%z : tensor<8x12xi8>) -> tensor<8x12xi8>
  return %r : tensor<8x12xi8>
}
