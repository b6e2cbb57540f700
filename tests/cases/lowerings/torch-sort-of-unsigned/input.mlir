func.func @main(%in0: !torch.vtensor<[3,5],ui8>) -> (!torch.vtensor<[3,5],ui8>, !torch.vtensor<[3,5],si64>) {
  %c0 = torch.constant.int -1
  %c1 = torch.constant.bool false
  %out0, %out1 = "torch.aten.sort"(%in0, %c0, %c1) : (!torch.vtensor<[3,5],ui8>, !torch.int, !torch.bool) -> (!torch.vtensor<[3,5],ui8>, !torch.vtensor<[3,5],si64>)
  return %out0, %out1 : !torch.vtensor<[3,5],ui8>, !torch.vtensor<[3,5],si64>
}
