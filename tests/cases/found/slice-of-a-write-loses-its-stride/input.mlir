#same = affine_map<(i, j) -> (i, j)>
func.func @main(%a: tensor<4x4xi8>) -> tensor<2x4xi16> {
  %e = tensor.empty() : tensor<4x4xi16>
  %wide = linalg.generic {indexing_maps = [#same, #same], iterator_types = ["parallel", "parallel"]} ins(%a : tensor<4x4xi8>) outs(%e : tensor<4x4xi16>) {
  ^bb0(%x: i8, %out: i16):
    %y = arith.extui %x : i8 to i16
    linalg.yield %y : i16
  } -> tensor<4x4xi16>
  %rows = tensor.extract_slice %wide[0, 0] [2, 4] [3, 1] : tensor<4x4xi16> to tensor<2x4xi16>
  %r = arith.addi %rows, %rows : tensor<2x4xi16>
  return %r : tensor<2x4xi16>
}
