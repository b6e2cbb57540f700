func.func @main(%a0: tensor<8x33xi64>, %a1: tensor<8x33xi64>) -> tensor<8x33xi64> {
  %e = tensor.empty() : tensor<8x33xi64>
  %r = linalg.generic {indexing_maps = [affine_map<(d0,d1)->(d0,d1)>, affine_map<(d0,d1)->(d0,d1)>, affine_map<(d0,d1)->(d0,d1)>], iterator_types = ["parallel", "parallel"]} ins(%a0, %a1 : tensor<8x33xi64>, tensor<8x33xi64>) outs(%e : tensor<8x33xi64>) {
  ^bb0(%x0: i64, %x1: i64, %o: i64):
    %w = arith.extsi %x0 : i64 to i128
    %v = arith.extsi %x1 : i64 to i128
    %d = arith.divsi %w, %v : i128
    %y = arith.trunci %d : i128 to i64
    linalg.yield %y : i64
  } -> tensor<8x33xi64>
  return %r : tensor<8x33xi64>
}
