// Looks rows up in a table of nibbles, and scales them in bf16.
#all = affine_map<(i, j) -> (i, j)>
func.func @main(%rows: tensor<5xi32>, %scales: tensor<8xbf16>) -> tensor<5x8xf16> {
  %table = util.unfoldable_constant dense<[[0, 1, 2, 3, 4, 5, 6, 7], [-1, -2, -3, -4, -5, -6, -7, -8], [7, 0, -7, 1, 6, -1, 5, 2]]> : tensor<3x8xi4>
  %three = arith.constant 3 : i32
  %e = tensor.empty() : tensor<5x8xf16>
  %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (j)>, #all], iterator_types = ["parallel", "parallel"]}
    ins(%rows, %scales : tensor<5xi32>, tensor<8xbf16>) outs(%e : tensor<5x8xf16>) {
  ^bb0(%row: i32, %scale: bf16, %out: f16):
    %wrapped = arith.remui %row, %three : i32
    %i = arith.index_cast %wrapped : i32 to index
    %j = linalg.index 1 : index
    %nibble = tensor.extract %table[%i, %j] : tensor<3x8xi4>
    %whole = arith.extsi %nibble : i4 to i32
    %x = arith.sitofp %whole : i32 to bf16
    %scaled = arith.mulf %x, %scale : bf16
    %wide = arith.extf %scaled : bf16 to f32
    %half = arith.truncf %wide : f32 to f16
    linalg.yield %half : f16
  } -> tensor<5x8xf16>
  return %r : tensor<5x8xf16>
}
