func.func @main(%in0: !torch.vtensor<[3,5],f32>) -> (!torch.vtensor<[3,5],f32>) {
  %c0 = torch.constant.int 12
  %c1 = torch.prim.ListConstruct %c0 : (!torch.int) -> !torch.list<int>
  %c2 = torch.constant.int 1
  %c3 = torch.prim.ListConstruct %c2 : (!torch.int) -> !torch.list<int>
  %out0 = "torch.aten.roll"(%in0, %c1, %c3) : (!torch.vtensor<[3,5],f32>, !torch.list<int>, !torch.list<int>) -> (!torch.vtensor<[3,5],f32>)
  return %out0 : !torch.vtensor<[3,5],f32>
}
