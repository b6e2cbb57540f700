func.func @main(%a: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %last = tensor.extract %a[%c1, %c1] : tensor<2x3xf32>
  %r = tensor.insert %last into %a[%c0, %c0] : tensor<2x3xf32>
  return %r : tensor<2x3xf32>
}
