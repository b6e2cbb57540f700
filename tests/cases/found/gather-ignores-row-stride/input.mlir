func.func @main(%a: tensor<3x5xf32>) -> tensor<2x4xf32> {
  %rows = tensor.extract_slice %a[0, 0] [2, 5] [2, 1] : tensor<3x5xf32> to tensor<2x5xf32>
  %e = tensor.empty() : tensor<2x4xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>], iterator_types = ["parallel", "parallel"]} outs(%e : tensor<2x4xf32>) {
  ^bb0(%out: f32):
    %c4 = arith.constant 4 : index
    %i = linalg.index 0 : index
    %j = linalg.index 1 : index
    %at = arith.subi %c4, %j : index
    %x = tensor.extract %rows[%i, %at] : tensor<2x5xf32>
    linalg.yield %x : f32
  } -> tensor<2x4xf32>
  return %r : tensor<2x4xf32>
}
