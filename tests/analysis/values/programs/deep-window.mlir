// A convolution with enough channels to become a product of matrices.
func.func @main(%image: tensor<1x5x5x4xf32>, %filter: tensor<2x2x4x16xf32>) -> tensor<1x4x4x16xf32> {
  %z = arith.constant dense<0.0> : tensor<1x4x4x16xf32>
  %r = linalg.conv_2d_nhwc_hwcf {strides = dense<1> : tensor<2xi64>, dilations = dense<1> : tensor<2xi64>}
    ins(%image, %filter : tensor<1x5x5x4xf32>, tensor<2x2x4x16xf32>) outs(%z : tensor<1x4x4x16xf32>) -> tensor<1x4x4x16xf32>
  return %r : tensor<1x4x4x16xf32>
}
