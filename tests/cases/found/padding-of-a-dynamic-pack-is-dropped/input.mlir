func.func @main() -> tensor<?x?x3x3xi32> {
  %x = flow.tensor.dynamic_constant dense<[[1, 2], [3, 4]]> : tensor<2x2xi32> -> tensor<?x?xi32>
  %padding = arith.constant 9 : i32
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %height = tensor.dim %x, %c0 : tensor<?x?xi32>
  %width = tensor.dim %x, %c1 : tensor<?x?xi32>
  %rows = arith.ceildivui %height, %c3 : index
  %columns = arith.ceildivui %width, %c3 : index
  %empty = tensor.empty(%rows, %columns) : tensor<?x?x3x3xi32>
  %packed = linalg.pack %x padding_value(%padding : i32) inner_dims_pos = [0, 1]
    inner_tiles = [3, 3] into %empty : tensor<?x?xi32> -> tensor<?x?x3x3xi32>
  return %packed : tensor<?x?x3x3xi32>
}
