func.func @main(%x: f16) -> f16 {
  %r = arith.mulf %x, %x : f16
  return %r : f16
}
