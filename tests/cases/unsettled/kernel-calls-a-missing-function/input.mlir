func.func @main(%x: tensor<8xf32>) -> tensor<8xf32> {
  %0 = flow.dispatch.region -> (tensor<8xf32>) {
    %e = tensor.empty() : tensor<8xf32>
    %r = iree_codegen.ukernel.generic "missing" ins(%x : tensor<8xf32>)
      outs(%e : tensor<8xf32>) -> tensor<8xf32>
    flow.return %r : tensor<8xf32>
  }
  return %0 : tensor<8xf32>
}
