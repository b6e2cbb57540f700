func.func @main(%in0: !torch.vtensor<[3,5],ui8>, %in1: !torch.vtensor<[3,5],ui8>) -> (!torch.vtensor<[3,5],f32>) {
  %c0 = torch.constant.none
  %out0 = "torch.aten.div.Tensor_mode"(%in0, %in1, %c0) : (!torch.vtensor<[3,5],ui8>, !torch.vtensor<[3,5],ui8>, !torch.none) -> (!torch.vtensor<[3,5],f32>)
  return %out0 : !torch.vtensor<[3,5],f32>
}
