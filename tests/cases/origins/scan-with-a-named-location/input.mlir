func.func @main(%x: tensor<64x40000xf32>) -> tensor<64xf32> {
  %e = tensor.empty() : tensor<64x40000xf32>
  %z = arith.constant dense<0.0> : tensor<64xf32>
  %r:2 = iree_linalg_ext.scan dimension(1) inclusive(true) ins(%x : tensor<64x40000xf32>) outs(%e, %z : tensor<64x40000xf32>, tensor<64xf32>) {
  ^bb0(%a: f32, %b: f32):
    %s = arith.addf %a, %b : f32
    iree_linalg_ext.yield %s : f32
  } -> tensor<64x40000xf32>, tensor<64xf32> loc("cumsum_1")
  return %r#1 : tensor<64xf32>
}
