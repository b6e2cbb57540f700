func.func @main(%x: tensor<5x12xbf16>, %w: tensor<2xbf16>) -> tensor<5x3xbf16> {
  %start = arith.constant -3.0 : bf16
  %e = tensor.empty() : tensor<5x3xbf16>
  %f = linalg.fill ins(%start : bf16) outs(%e : tensor<5x3xbf16>) -> tensor<5x3xbf16>
  %r = linalg.generic {indexing_maps = [affine_map<(i, j, k) -> (i, j * 3 + k * 3)>, affine_map<(i, j, k) -> (k)>, affine_map<(i, j, k) -> (i, j)>], iterator_types = ["parallel", "parallel", "reduction"]} ins(%x, %w : tensor<5x12xbf16>, tensor<2xbf16>) outs(%f : tensor<5x3xbf16>) {
  ^bb0(%a: bf16, %b: bf16, %sum: bf16):
    %p = arith.mulf %a, %b : bf16
    %s = arith.addf %sum, %p : bf16
    linalg.yield %s : bf16
  } -> tensor<5x3xbf16>
  return %r : tensor<5x3xbf16>
}
