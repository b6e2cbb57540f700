func.func @checked(%x: tensor<?xf32>) -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %needed = arith.constant 1001 : index
  %d = tensor.dim %x, %c0 : tensor<?xf32>
  %ok = arith.cmpi eq, %d, %needed : index
  cf.assert %ok, "1001 elements are needed"
  %r = arith.negf %x : tensor<?xf32>
  return %r : tensor<?xf32>
}
func.func @reads(%n: tensor<i32>, %x: tensor<4xf32>) -> tensor<4xf32> {
  %nn = arith.muli %n, %n : tensor<i32>
  %v = tensor.extract %nn[] : tensor<i32>
  %z = arith.constant 0 : i32
  %c = arith.cmpi sgt, %v, %z : i32
  %r = scf.if %c -> tensor<4xf32> {
    %m = arith.negf %x : tensor<4xf32>
    scf.yield %m : tensor<4xf32>
  } else {
    scf.yield %x : tensor<4xf32>
  }
  return %r : tensor<4xf32>
}
