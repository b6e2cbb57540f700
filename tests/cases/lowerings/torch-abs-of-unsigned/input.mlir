func.func @main(%in0: !torch.vtensor<[3,5],ui8>) -> (!torch.vtensor<[3,5],ui8>) {
  %out0 = "torch.aten.abs"(%in0) : (!torch.vtensor<[3,5],ui8>) -> (!torch.vtensor<[3,5],ui8>)
  return %out0 : !torch.vtensor<[3,5],ui8>
}
