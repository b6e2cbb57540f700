// Arithmetic on floats, and conversions.
#all = affine_map<(i) -> (i)>
func.func @main(%in0: tensor<12xf32>, %in1: tensor<12xf32>) -> (tensor<12xf32>, tensor<12xi32>) {
  %e0 = tensor.empty() : tensor<12xf32>
  %e1 = tensor.empty() : tensor<12xi32>
  %r:2 = linalg.generic {indexing_maps = [#all, #all, #all, #all], iterator_types = ["parallel"]}
    ins(%in0, %in1 : tensor<12xf32>, tensor<12xf32>)
    outs(%e0, %e1 : tensor<12xf32>, tensor<12xi32>) {
  ^bb0(%x: f32, %y: f32, %out0: f32, %out1: i32):
    %size = math.absf %x : f32
    %subf = arith.subf %x, %y : f32
    %divf = arith.divf %x, %y : f32
    %remf = arith.remf %x, %y : f32
    %maximumf = arith.maximumf %x, %y : f32
    %minimumf = arith.minimumf %x, %y : f32
    %maxnumf = arith.maxnumf %x, %y : f32
    %minnumf = arith.minnumf %x, %y : f32
    %floor = math.floor %x : f32
    %ceil = math.ceil %x : f32
    %roundeven = math.roundeven %x : f32
    %sin = math.sin %x : f32
    %cos = math.cos %x : f32
    %erf = math.erf %x : f32
    %atan = math.atan %x : f32
    %exp2 = math.exp2 %x : f32
    %negf = arith.negf %y : f32
    %sqrt = math.sqrt %size : f32
    %log2 = math.log2 %size : f32
    %powf = math.powf %size, %y : f32
    %sign = math.copysign %x, %y : f32
    %half = arith.truncf %y : f32 to f16
    %twice = arith.addf %half, %half : f16
    %wide = arith.extf %twice : f16 to f32
    %whole = arith.fptoui %size : f32 to i32
    %back = arith.uitofp %whole : i32 to f32
    %sum0 = arith.addf %subf, %divf : f32
    %sum1 = arith.addf %sum0, %remf : f32
    %sum2 = arith.addf %sum1, %maximumf : f32
    %sum3 = arith.addf %sum2, %minimumf : f32
    %sum4 = arith.addf %sum3, %maxnumf : f32
    %sum5 = arith.addf %sum4, %minnumf : f32
    %sum6 = arith.addf %sum5, %floor : f32
    %sum7 = arith.addf %sum6, %ceil : f32
    %sum8 = arith.addf %sum7, %roundeven : f32
    %sum9 = arith.addf %sum8, %sin : f32
    %sum10 = arith.addf %sum9, %cos : f32
    %sum11 = arith.addf %sum10, %erf : f32
    %sum12 = arith.addf %sum11, %atan : f32
    %sum13 = arith.addf %sum12, %exp2 : f32
    %sum14 = arith.addf %sum13, %negf : f32
    %sum15 = arith.addf %sum14, %sqrt : f32
    %sum16 = arith.addf %sum15, %log2 : f32
    %sum17 = arith.addf %sum16, %powf : f32
    %sum18 = arith.addf %sum17, %sign : f32
    %sum19 = arith.addf %sum18, %wide : f32
    %sum = arith.addf %sum19, %back : f32
    %cut = arith.fptosi %x : f32 to i32
    linalg.yield %sum, %cut : f32, i32
  } -> (tensor<12xf32>, tensor<12xi32>)
  return %r#0, %r#1 : tensor<12xf32>, tensor<12xi32>
}
