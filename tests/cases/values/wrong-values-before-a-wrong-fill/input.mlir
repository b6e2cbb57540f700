// Two faults: one in the max pooling, and a later one in the store of one element.
func.func @main(%x: tensor<1x4x4x2xf32>, %floor: tensor<1x2x2x2xf32>, %table: tensor<2x3xf32>) -> (tensor<1x2x2x2xf32>, tensor<2x3xf32>) {
  %w = tensor.empty() : tensor<2x2xf32>
  %e = tensor.empty() : tensor<1x2x2x2xf32>
  %twice = linalg.generic {indexing_maps = [affine_map<(i, j, k, l) -> (i, j, k, l)>, affine_map<(i, j, k, l) -> (i, j, k, l)>], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%floor : tensor<1x2x2x2xf32>) outs(%e : tensor<1x2x2x2xf32>) {
  ^bb0(%a: f32, %o: f32):
    %v = arith.addf %a, %a : f32
    linalg.yield %v : f32
  } -> tensor<1x2x2x2xf32>
  %r = linalg.pooling_nhwc_max {dilations = dense<1> : tensor<2xi64>, strides = dense<2> : tensor<2xi64>} ins(%x, %w : tensor<1x4x4x2xf32>, tensor<2x2xf32>) outs(%twice : tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xf32>
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %last = tensor.extract %table[%c1, %c1] : tensor<2x3xf32>
  %stored = tensor.insert %last into %table[%c0, %c0] : tensor<2x3xf32>
  return %r, %stored : tensor<1x2x2x2xf32>, tensor<2x3xf32>
}
