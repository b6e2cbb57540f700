func.func @main(%in0: !torch.vtensor<[3,5],f32>) -> (!torch.vtensor<[3,2],f32>) attributes {torch.onnx_meta.ir_version = 10 : si64, torch.onnx_meta.opset_version = 21 : si64} {
  %c1 = torch.vtensor.literal(dense<[9]> : tensor<1xsi64>) : !torch.vtensor<[1],si64>
  %c2 = torch.vtensor.literal(dense<[-9]> : tensor<1xsi64>) : !torch.vtensor<[1],si64>
  %c3 = torch.vtensor.literal(dense<[1]> : tensor<1xsi64>) : !torch.vtensor<[1],si64>
  %c4 = torch.vtensor.literal(dense<[-3]> : tensor<1xsi64>) : !torch.vtensor<[1],si64>
  %out0 = torch.operator "onnx.Slice"(%in0, %c1, %c2, %c3, %c4) {} : (!torch.vtensor<[3,5],f32>, !torch.vtensor<[1],si64>, !torch.vtensor<[1],si64>, !torch.vtensor<[1],si64>, !torch.vtensor<[1],si64>) -> (!torch.vtensor<[3,2],f32>)
  return %out0 : !torch.vtensor<[3,2],f32>
}
