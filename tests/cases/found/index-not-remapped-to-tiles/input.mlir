#same = affine_map<(i, j) -> (i, j)>
func.func @main(%a: tensor<2x2xf32>, %b: tensor<2x6xf32>) -> tensor<2x6xf32> {
  %zero = arith.constant 0.0 : f32
  %e = tensor.empty() : tensor<2x6xf32>
  %z = linalg.fill ins(%zero : f32) outs(%e : tensor<2x6xf32>) -> tensor<2x6xf32>
  %p = linalg.matmul ins(%a, %b : tensor<2x2xf32>, tensor<2x6xf32>) outs(%z : tensor<2x6xf32>) -> tensor<2x6xf32>
  %r = linalg.generic {indexing_maps = [#same, #same], iterator_types = ["parallel", "parallel"]} ins(%p : tensor<2x6xf32>) outs(%e : tensor<2x6xf32>) {
  ^bb0(%x: f32, %out: f32):
    %j = linalg.index 1 : index
    %n = arith.index_cast %j : index to i32
    %k = arith.sitofp %n : i32 to f32
    %y = arith.addf %x, %k : f32
    linalg.yield %y : f32
  } -> tensor<2x6xf32>
  return %r : tensor<2x6xf32>
}
