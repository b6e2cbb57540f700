func.func @main(%in0: !torch.vtensor<[3,5],ui8>) -> (!torch.vtensor<[3],si64>) {
  %c0 = torch.constant.int 1
  %c1 = torch.prim.ListConstruct %c0 : (!torch.int) -> !torch.list<int>
  %c2 = torch.constant.bool false
  %c3 = torch.constant.none
  %out0 = "torch.aten.sum.dim_IntList"(%in0, %c1, %c2, %c3) : (!torch.vtensor<[3,5],ui8>, !torch.list<int>, !torch.bool, !torch.none) -> (!torch.vtensor<[3],si64>)
  return %out0 : !torch.vtensor<[3],si64>
}
