func.func @main(%in: tensor<2x3xf32>, %k: tensor<3x3xf32>) -> tensor<2x3xf32> {
  %a0 = arith.constant dense<[[1.,2.,3.],[4.,5.,6.]]> : tensor<2x3xf32>
  %e = tensor.empty() : tensor<2x3xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(d0,d1)->(d0,d1)>, affine_map<(d0,d1)->(d0,d1)>], iterator_types = ["parallel", "parallel"]} ins(%a0 : tensor<2x3xf32>) outs(%e : tensor<2x3xf32>) {
  ^bb0(%x0: f32, %o: f32):
    %y = math.erfc %x0 : f32
    linalg.yield %y : f32
  } -> tensor<2x3xf32>
  %z = linalg.matmul ins(%in, %k : tensor<2x3xf32>, tensor<3x3xf32>) outs(%r : tensor<2x3xf32>) -> tensor<2x3xf32>
  return %z : tensor<2x3xf32>
}
