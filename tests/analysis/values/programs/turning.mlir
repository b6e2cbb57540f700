// A transpose, a softmax over it, and a product of complex numbers.
#all = affine_map<(i) -> (i)>
func.func @main(%a: tensor<16x8xf32>, %z: tensor<6xcomplex<f32>>) -> (tensor<8x16xf32>, tensor<8x16xf32>, tensor<6xf32>) {
  %e = tensor.empty() : tensor<8x16xf32>
  %t = linalg.transpose ins(%a : tensor<16x8xf32>) outs(%e : tensor<8x16xf32>) permutation = [1, 0]
  %s = linalg.softmax dimension(1) ins(%t : tensor<8x16xf32>) outs(%e : tensor<8x16xf32>) -> tensor<8x16xf32>
  %f = tensor.empty() : tensor<6xf32>
  %r = linalg.generic {indexing_maps = [#all, #all], iterator_types = ["parallel"]} ins(%z : tensor<6xcomplex<f32>>) outs(%f : tensor<6xf32>) {
  ^bb0(%x: complex<f32>, %out: f32):
    %square = complex.mul %x, %x : complex<f32>
    %im = complex.im %square : complex<f32>
    linalg.yield %im : f32
  } -> tensor<6xf32>
  return %t, %s, %r : tensor<8x16xf32>, tensor<8x16xf32>, tensor<6xf32>
}
