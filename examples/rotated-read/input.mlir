// Reads each row of %a from its second element on, and wraps around at its end.
func.func @main(%a: tensor<2x7xi32>, %b: tensor<8xi32>) -> tensor<2x8xi32> {
  %e = tensor.empty() : tensor<2x8xi32>
  %r = linalg.generic {
      indexing_maps = [affine_map<(i, j) -> (j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]
  } ins(%b : tensor<8xi32>) outs(%e : tensor<2x8xi32>) {
  ^bb0(%bias: i32, %out: i32):
    %i = linalg.index 0 : index
    %j = linalg.index 1 : index
    %at = affine.apply affine_map<(j) -> ((j + 1) mod 7)>(%j)
    %x = tensor.extract %a[%i, %at] : tensor<2x7xi32>
    %y = arith.addi %x, %bias : i32
    linalg.yield %y : i32
  } -> tensor<2x8xi32>
  return %r : tensor<2x8xi32>
}
