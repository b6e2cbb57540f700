func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
  %t = flow.tensor.transfer %x : tensor<4xf32> to #hal.device.promise<@gpu>
  %y = arith.addf %t, %t : tensor<4xf32>
  return %y : tensor<4xf32>
}
