// Lanes exchange these sums of halves inside wider words.
func.func @main(%a: tensor<8x256xf16>, %b: tensor<256xf16>) -> tensor<8xf16> {
  %zero = arith.constant 0.0 : f16
  %e = tensor.empty() : tensor<8xf16>
  %z = linalg.fill ins(%zero : f16) outs(%e : tensor<8xf16>) -> tensor<8xf16>
  %r = linalg.matvec ins(%a, %b : tensor<8x256xf16>, tensor<256xf16>) outs(%z : tensor<8xf16>) -> tensor<8xf16>
  return %r : tensor<8xf16>
}
