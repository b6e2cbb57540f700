func.func @main(%x0: tensor<64xi32>, %x1: tensor<64xi32>) -> tensor<64xi32> {
  %e = tensor.empty() : tensor<64xi32>
  %r = linalg.generic {indexing_maps = [affine_map<(i)->(i)>, affine_map<(i)->(i)>, affine_map<(i)->(i)>], iterator_types = ["parallel"]} ins(%x0, %x1 : tensor<64xi32>, tensor<64xi32>) outs(%e : tensor<64xi32>) {
  ^bb0(%a0: i32, %a1: i32, %o: i32):
    %m = math.ipowi %a0, %a1 : i32
    linalg.yield %m : i32
  } -> tensor<64xi32>
  return %r : tensor<64xi32>
}
