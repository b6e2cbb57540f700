func.func @main(%in0: !torch.vtensor<[3,5],f32>) -> (!torch.vtensor<[3,5],f32>) {
  %c0 = torch.constant.float 5.000000e-01
  %out0 = "torch.aten.softshrink"(%in0, %c0) : (!torch.vtensor<[3,5],f32>, !torch.float) -> (!torch.vtensor<[3,5],f32>)
  return %out0 : !torch.vtensor<[3,5],f32>
}
