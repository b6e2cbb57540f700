func.func @main(%in0: !torch.vtensor<[1,2,5,6],f32>) -> (!torch.vtensor<[1,2,7,4],f32>) {
  %c0 = torch.constant.int 7
  %c1 = torch.constant.int 4
  %c2 = torch.prim.ListConstruct %c0, %c1 : (!torch.int, !torch.int) -> !torch.list<int>
  %c3 = torch.constant.none
  %c4 = torch.constant.none
  %out0 = "torch.aten.upsample_nearest2d"(%in0, %c2, %c3, %c4) : (!torch.vtensor<[1,2,5,6],f32>, !torch.list<int>, !torch.none, !torch.none) -> (!torch.vtensor<[1,2,7,4],f32>)
  return %out0 : !torch.vtensor<[1,2,7,4],f32>
}
