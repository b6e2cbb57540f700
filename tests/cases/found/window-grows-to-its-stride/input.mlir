func.func @main(%image: tensor<2x3xi32>, %window: tensor<?xi32>) -> tensor<2x1xi32> {
  %zeros = arith.constant dense<0> : tensor<2x1xi32>
  %sums = linalg.generic {
    indexing_maps = [affine_map<(i, j, k) -> (i, j * 3 + k)>, affine_map<(i, j, k) -> (k)>, affine_map<(i, j, k) -> (i, j)>],
    iterator_types = ["parallel", "parallel", "reduction"]
  } ins(%image, %window : tensor<2x3xi32>, tensor<?xi32>) outs(%zeros : tensor<2x1xi32>) {
  ^bb0(%x: i32, %unused: i32, %sum: i32):
    %next = arith.addi %sum, %x : i32
    linalg.yield %next : i32
  } -> tensor<2x1xi32>
  return %sums : tensor<2x1xi32>
}
