func.func @main(%in0: !torch.vtensor<[3,5],ui8>) -> (!torch.vtensor<[3,5],i1>) {
  %c0 = torch.constant.float 1.500000e+00
  %out0 = "torch.aten.gt.Scalar"(%in0, %c0) : (!torch.vtensor<[3,5],ui8>, !torch.float) -> (!torch.vtensor<[3,5],i1>)
  return %out0 : !torch.vtensor<[3,5],i1>
}
