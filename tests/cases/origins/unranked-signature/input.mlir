func.func @main(%x: tensor<*xf32>) -> tensor<*xf32> {
  %y = math.absf %x : tensor<*xf32>
  return %y : tensor<*xf32>
}
