module @jit__lambda attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<3x5xui8>) -> (tensor<3x2xui8> {jax.result_info = "result[0]"}, tensor<3x2xi32> {jax.result_info = "result[1]"}) {
    %values, %indices = chlo.top_k(%arg0, k = 2) : tensor<3x5xui8> -> (tensor<3x2xui8>, tensor<3x2xi32>)
    return %values, %indices : tensor<3x2xui8>, tensor<3x2xi32>
  }
}
