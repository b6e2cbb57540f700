// A product with ragged tiles, a bias and a clamp.
#all = affine_map<(i, j) -> (i, j)>
func.func @main(%a: tensor<13x7xf32>, %b: tensor<7x19xf32>, %bias: tensor<19xf32>) -> tensor<13x19xf32> {
  %zero = arith.constant 0.0 : f32
  %e = tensor.empty() : tensor<13x19xf32>
  %z = linalg.fill ins(%zero : f32) outs(%e : tensor<13x19xf32>) -> tensor<13x19xf32>
  %p = linalg.matmul ins(%a, %b : tensor<13x7xf32>, tensor<7x19xf32>) outs(%z : tensor<13x19xf32>) -> tensor<13x19xf32>
  %r = linalg.generic {indexing_maps = [#all, affine_map<(i, j) -> (j)>, #all], iterator_types = ["parallel", "parallel"]}
    ins(%p, %bias : tensor<13x19xf32>, tensor<19xf32>) outs(%e : tensor<13x19xf32>) {
  ^bb0(%x: f32, %y: f32, %out: f32):
    %s = arith.addf %x, %y : f32
    %m = arith.maximumf %s, %zero : f32
    linalg.yield %m : f32
  } -> tensor<13x19xf32>
  return %r : tensor<13x19xf32>
}
