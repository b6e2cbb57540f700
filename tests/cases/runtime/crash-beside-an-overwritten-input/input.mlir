#map = affine_map<(d0, d1) -> (d0, d1)>
module {
  func.func @main(%arg0: tensor<?x4xi8>, %arg1: tensor<2x?xi8>, %arg2: tensor<?x3xi8>) -> tensor<2x?xi8> {
    %c0 = arith.constant 0 : index
    %dim = tensor.dim %arg2, %c0 : tensor<?x3xi8>
    %0 = tensor.empty(%dim) : tensor<?x3xi8>
    %1 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel"]} ins(%arg2, %arg2 : tensor<?x3xi8>, tensor<?x3xi8>) outs(%0 : tensor<?x3xi8>) {
    ^bb0(%in: i8, %in_0: i8, %out: i8):
      %3 = arith.xori %in, %in_0 : i8
      linalg.yield %3 : i8
    } -> tensor<?x3xi8>
    %2 = linalg.matmul ins(%1, %arg0 : tensor<?x3xi8>, tensor<?x4xi8>) outs(%arg1 : tensor<2x?xi8>) -> tensor<2x?xi8>
    return %2 : tensor<2x?xi8>
  }
}
