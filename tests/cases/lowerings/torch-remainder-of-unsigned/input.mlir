func.func @main(%in0: !torch.vtensor<[3,5],ui8>, %in1: !torch.vtensor<[3,5],ui8>) -> (!torch.vtensor<[3,5],ui8>) {
  %out0 = "torch.aten.remainder.Tensor"(%in0, %in1) : (!torch.vtensor<[3,5],ui8>, !torch.vtensor<[3,5],ui8>) -> (!torch.vtensor<[3,5],ui8>)
  return %out0 : !torch.vtensor<[3,5],ui8>
}
