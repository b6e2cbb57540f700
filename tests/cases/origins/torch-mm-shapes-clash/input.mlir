func.func @main(%x: !torch.vtensor<[4,6],f32>, %z: !torch.vtensor<[5,3],f32>) -> !torch.vtensor<[4,3],f32> {
  %y = torch.aten.mm %x, %z : !torch.vtensor<[4,6],f32>, !torch.vtensor<[5,3],f32> -> !torch.vtensor<[4,3],f32>
  return %y : !torch.vtensor<[4,3],f32>
}
