func.func @main(%x: !torch.vtensor<[5,5],f32>, %d: !torch.int) -> !torch.vtensor<[5,5],f32> {
  %n = torch.constant.none
  %r = torch.aten.softmax.int %x, %d, %n : !torch.vtensor<[5,5],f32>, !torch.int, !torch.none -> !torch.vtensor<[5,5],f32>
  return %r : !torch.vtensor<[5,5],f32>
}
