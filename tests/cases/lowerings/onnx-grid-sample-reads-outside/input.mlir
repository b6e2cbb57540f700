func.func @main(%in0: !torch.vtensor<[1,1,4,5],f32>, %in1: !torch.vtensor<[1,3,4,2],f32>) -> (!torch.vtensor<[1,1,3,4],f32>) attributes {torch.onnx_meta.ir_version = 10 : si64, torch.onnx_meta.opset_version = 21 : si64} {
  %out0 = torch.operator "onnx.GridSample"(%in0, %in1) {torch.onnx.mode = "nearest", torch.onnx.align_corners = 0 : si64, torch.onnx.padding_mode = "zeros"} : (!torch.vtensor<[1,1,4,5],f32>, !torch.vtensor<[1,3,4,2],f32>) -> (!torch.vtensor<[1,1,3,4],f32>)
  return %out0 : !torch.vtensor<[1,1,3,4],f32>
}
