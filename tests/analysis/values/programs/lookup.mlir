// Looks single elements up in a table, which a GPU does with a gather.
#each = affine_map<(i) -> (i)>
func.func @main(%places: tensor<6xi32>, %table: tensor<7xf32>) -> tensor<6xf32> {
  %seven = arith.constant 7 : i32
  %e = tensor.empty() : tensor<6xf32>
  %r = linalg.generic {indexing_maps = [#each, #each], iterator_types = ["parallel"]}
    ins(%places : tensor<6xi32>) outs(%e : tensor<6xf32>) {
  ^bb0(%place: i32, %out: f32):
    %wrapped = arith.remui %place, %seven : i32
    %i = arith.index_cast %wrapped : i32 to index
    %x = tensor.extract %table[%i] : tensor<7xf32>
    linalg.yield %x : f32
  } -> tensor<6xf32>
  return %r : tensor<6xf32>
}
