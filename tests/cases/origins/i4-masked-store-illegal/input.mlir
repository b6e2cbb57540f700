func.func @main(%x0: tensor<18xi32>) -> tensor<18xi4> {
  %e = tensor.empty() : tensor<18xi4>
  %r = linalg.generic {indexing_maps = [affine_map<(i)->(i)>, affine_map<(i)->(i)>], iterator_types = ["parallel"]} ins(%x0 : tensor<18xi32>) outs(%e : tensor<18xi4>) {
  ^bb0(%a0: i32, %o: i4):
    %m = arith.trunci %a0 : i32 to i4
    linalg.yield %m : i4
  } -> tensor<18xi4>
  return %r : tensor<18xi4>
}
