func.func @main(%queries: tensor<2x512x77xf32>, %keys: tensor<2x512x77xf32>, %values: tensor<2x512x77xf32>, %scale: f32) -> tensor<2x512x77xf32> {
  %blank = tensor.empty() : tensor<2x512x77xf32>
  %mixed = iree_linalg_ext.attention {indexing_maps = [affine_map<(h, q, f, k, v) -> (h, q, f)>, affine_map<(h, q, f, k, v) -> (h, k, f)>, affine_map<(h, q, f, k, v) -> (h, k, v)>, affine_map<(h, q, f, k, v) -> ()>, affine_map<(h, q, f, k, v) -> (h, q, v)>]} ins(%queries, %keys, %values, %scale : tensor<2x512x77xf32>, tensor<2x512x77xf32>, tensor<2x512x77xf32>, f32) outs(%blank : tensor<2x512x77xf32>) {
  ^bb0(%s: f32):
    iree_linalg_ext.yield %s : f32
  } -> tensor<2x512x77xf32>
  return %mixed : tensor<2x512x77xf32>
}
