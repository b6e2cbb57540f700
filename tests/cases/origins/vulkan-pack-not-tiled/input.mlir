func.func @main(%x: tensor<64x64xf32>, %t: index) -> tensor<?x8x?x8xf32> {
  %c = arith.constant 64 : index
  %z = arith.constant 0.0 : f32
  %n = arith.ceildivui %c, %t : index
  %e = tensor.empty(%n, %t) : tensor<?x8x?x8xf32>
  %r = linalg.pack %x padding_value(%z : f32) inner_dims_pos = [0, 1] inner_tiles = [%t, 8] into %e : tensor<64x64xf32> -> tensor<?x8x?x8xf32>
  return %r : tensor<?x8x?x8xf32>
}
