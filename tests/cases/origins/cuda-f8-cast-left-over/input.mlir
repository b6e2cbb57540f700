func.func @main(%x0: tensor<64xf8E4M3FN>, %x1: tensor<64xf8E4M3FN>) -> tensor<64xf8E4M3FN> {
  %e = tensor.empty() : tensor<64xf8E4M3FN>
  %r = linalg.generic {indexing_maps = [affine_map<(i)->(i)>, affine_map<(i)->(i)>, affine_map<(i)->(i)>], iterator_types = ["parallel"]} ins(%x0, %x1 : tensor<64xf8E4M3FN>, tensor<64xf8E4M3FN>) outs(%e : tensor<64xf8E4M3FN>) {
  ^bb0(%a0: f8E4M3FN, %a1: f8E4M3FN, %o: f8E4M3FN):
    %m = arith.addf %a0, %a1 : f8E4M3FN
    linalg.yield %m : f8E4M3FN
  } -> tensor<64xf8E4M3FN>
  return %r : tensor<64xf8E4M3FN>
}
