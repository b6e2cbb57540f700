func.func @main(%k: tensor<?xf32>, %v: tensor<?xi32>) -> tensor<?xi32> {
  %r:2 = iree_linalg_ext.sort dimension(0) ins(%k, %v : tensor<?xf32>, tensor<?xi32>) outs(%k, %v : tensor<?xf32>, tensor<?xi32>) {
  ^bb0(%a: f32, %b: f32, %c: i32, %d: i32):
    %p = arith.cmpf ogt, %a, %b : f32
    iree_linalg_ext.yield %p : i1
  } -> tensor<?xf32>, tensor<?xi32>
  return %r#1 : tensor<?xi32>
}
