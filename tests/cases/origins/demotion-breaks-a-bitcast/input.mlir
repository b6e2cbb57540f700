func.func @main(%x: tensor<8xf64>) -> tensor<8xi64> {
  %r = arith.bitcast %x : tensor<8xf64> to tensor<8xi64>
  return %r : tensor<8xi64>
}
