// The largest element and the sum of each row, in dynamic shapes.
#all = affine_map<(i, j) -> (i, j)>
#row = affine_map<(i, j) -> (i)>
func.func @main(%a: tensor<?x?xf32>) -> (tensor<?xf32>, tensor<?xf32>) {
  %c0 = arith.constant 0 : index
  %low = arith.constant -1000.0 : f32
  %n = tensor.dim %a, %c0 : tensor<?x?xf32>
  %e = tensor.empty(%n) : tensor<?xf32>
  %z = linalg.fill ins(%low : f32) outs(%e : tensor<?xf32>) -> tensor<?xf32>
  %r:2 = linalg.generic {indexing_maps = [#all, #row, #row], iterator_types = ["parallel", "reduction"]}
    ins(%a : tensor<?x?xf32>) outs(%z, %z : tensor<?xf32>, tensor<?xf32>) {
  ^bb0(%x: f32, %most: f32, %sum: f32):
    %m = arith.maximumf %x, %most : f32
    %s = arith.addf %x, %sum : f32
    linalg.yield %m, %s : f32, f32
  } -> (tensor<?xf32>, tensor<?xf32>)
  return %r#0, %r#1 : tensor<?xf32>, tensor<?xf32>
}
