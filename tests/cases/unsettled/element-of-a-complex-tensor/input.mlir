func.func @main(%x: tensor<4xcomplex<f32>>, %i: index) -> f32 {
  %e = tensor.extract %x[%i] : tensor<4xcomplex<f32>>
  %r = complex.re %e : complex<f32>
  return %r : f32
}
