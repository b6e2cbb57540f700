func.func @main(%in0: !torch.vtensor<[1,2,5,6],f32>, %in1: !torch.vtensor<[1,3,4,2],f32>) -> (!torch.vtensor<[1,2,3,4],f32>) {
  %c0 = torch.constant.int 1
  %c1 = torch.constant.int 1
  %c2 = torch.constant.bool true
  %out0 = "torch.aten.grid_sampler"(%in0, %in1, %c0, %c1, %c2) : (!torch.vtensor<[1,2,5,6],f32>, !torch.vtensor<[1,3,4,2],f32>, !torch.int, !torch.int, !torch.bool) -> (!torch.vtensor<[1,2,3,4],f32>)
  return %out0 : !torch.vtensor<[1,2,3,4],f32>
}
