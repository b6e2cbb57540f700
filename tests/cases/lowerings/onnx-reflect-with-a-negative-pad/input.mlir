func.func @main(%in0: !torch.vtensor<[3,5],f32>) -> (!torch.vtensor<[4,6],f32>) attributes {torch.onnx_meta.ir_version = 10 : si64, torch.onnx_meta.opset_version = 21 : si64} {
  %c1 = torch.vtensor.literal(dense<[0, 2, 1, -1]> : tensor<4xsi64>) : !torch.vtensor<[4],si64>
  %out0 = torch.operator "onnx.Pad"(%in0, %c1) {torch.onnx.mode = "reflect"} : (!torch.vtensor<[3,5],f32>, !torch.vtensor<[4],si64>) -> (!torch.vtensor<[4,6],f32>)
  return %out0 : !torch.vtensor<[4,6],f32>
}
