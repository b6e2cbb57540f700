func.func @main(%q: tensor<1x3x4xf32>, %k: tensor<1x5x4xf32>, %v: tensor<1x5x4xf32>) -> tensor<1x3x4xf32> {
  %scale = arith.constant 0.5 : f32
  %e = tensor.empty() : tensor<1x3x4xf32>
  %r = iree_linalg_ext.attention <{indexing_maps = [
      affine_map<(b, m, k, l, n) -> (b, m, k)>, affine_map<(b, m, k, l, n) -> (b, l, k)>,
      affine_map<(b, m, k, l, n) -> (b, l, n)>, affine_map<(b, m, k, l, n) -> ()>,
      affine_map<(b, m, k, l, n) -> (b, m, n)>]}>
    ins(%q, %k, %v, %scale : tensor<1x3x4xf32>, tensor<1x5x4xf32>, tensor<1x5x4xf32>, f32) outs(%e : tensor<1x3x4xf32>) {
  ^bb0(%score: f32):
    iree_linalg_ext.yield %score : f32
  } -> tensor<1x3x4xf32>
  return %r : tensor<1x3x4xf32>
}
