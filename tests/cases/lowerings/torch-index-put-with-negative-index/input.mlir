func.func @main(%in0: !torch.vtensor<[3,5],f32>, %in1: !torch.vtensor<[2],si64>, %in2: !torch.vtensor<[2],si64>, %in3: !torch.vtensor<[2],f32>) -> (!torch.vtensor<[3,5],f32>) {
  %c0 = torch.prim.ListConstruct %in1, %in2 : (!torch.vtensor<[2],si64>, !torch.vtensor<[2],si64>) -> !torch.list<vtensor>
  %c1 = torch.constant.bool false
  %out0 = "torch.aten.index_put"(%in0, %c0, %in3, %c1) : (!torch.vtensor<[3,5],f32>, !torch.list<vtensor>, !torch.vtensor<[2],f32>, !torch.bool) -> (!torch.vtensor<[3,5],f32>)
  return %out0 : !torch.vtensor<[3,5],f32>
}
