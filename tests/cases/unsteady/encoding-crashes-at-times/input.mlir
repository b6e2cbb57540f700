func.func @main(%a: tensor<12x5xi8>, %b: tensor<5x4xi8>, %scale: tensor<?xi8>) -> tensor<4x12xi8> {
  %zeros = arith.constant dense<0> : tensor<12x4xi8>
  %product = linalg.matmul ins(%a, %b : tensor<12x5xi8>, tensor<5x4xi8>) outs(%zeros : tensor<12x4xi8>) -> tensor<12x4xi8>
  %empty = tensor.empty() : tensor<4x12xi8>
  %turned = linalg.generic {
    indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (j)>, affine_map<(i, j) -> (j, i)>],
    iterator_types = ["parallel", "parallel"]
  } ins(%product, %scale : tensor<12x4xi8>, tensor<?xi8>) outs(%empty : tensor<4x12xi8>) {
  ^bb0(%x: i8, %s: i8, %out: i8):
    %index = linalg.index 1 : index
    %k = arith.index_cast %index : index to i8
    %scaled = arith.muli %x, %s : i8
    %y = arith.addi %scaled, %k : i8
    linalg.yield %y : i8
  } -> tensor<4x12xi8>
  return %turned : tensor<4x12xi8>
}
