#same = affine_map<(i) -> (i)>
func.func @main(%table: tensor<4xi8>, %at: tensor<3xi64>) -> tensor<3xf32> {
  %e0 = tensor.empty() : tensor<4xf32>
  %shifted = linalg.generic {indexing_maps = [#same, #same], iterator_types = ["parallel"]}
      ins(%table : tensor<4xi8>) outs(%e0 : tensor<4xf32>) {
  ^bb0(%x: i8, %out: f32):
    %i = linalg.index 0 : index
    %n = arith.index_cast %i : index to i8
    %sum = arith.addi %x, %n : i8
    %y = arith.sitofp %sum : i8 to f32
    linalg.yield %y : f32
  } -> tensor<4xf32>
  %e1 = tensor.empty() : tensor<3xf32>
  %picked = linalg.generic {indexing_maps = [#same, #same], iterator_types = ["parallel"]}
      ins(%at : tensor<3xi64>) outs(%e1 : tensor<3xf32>) {
  ^bb0(%place: i64, %out: f32):
    %i = arith.index_cast %place : i64 to index
    %y = tensor.extract %shifted[%i] : tensor<4xf32>
    linalg.yield %y : f32
  } -> tensor<3xf32>
  return %picked : tensor<3xf32>
}
