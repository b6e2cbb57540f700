func.func @main(%a0: tensor<8x33xf32>) -> tensor<8x33xf4E2M1FN> {
  %e = tensor.empty() : tensor<8x33xf4E2M1FN>
  %r = linalg.generic {indexing_maps = [affine_map<(d0,d1)->(d0,d1)>, affine_map<(d0,d1)->(d0,d1)>], iterator_types = ["parallel", "parallel"]} ins(%a0 : tensor<8x33xf32>) outs(%e : tensor<8x33xf4E2M1FN>) {
  ^bb0(%x0: f32, %o: f4E2M1FN):
    %y = arith.truncf %x0 : f32 to f4E2M1FN
    linalg.yield %y : f4E2M1FN
  } -> tensor<8x33xf4E2M1FN>
  return %r : tensor<8x33xf4E2M1FN>
}
