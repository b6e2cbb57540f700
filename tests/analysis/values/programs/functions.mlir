// Functions that become polynomials and tricks with bits, and arithmetic on integers.
#all = affine_map<(i) -> (i)>
func.func @main(%a: tensor<11xf32>, %b: tensor<11xi32>) -> (tensor<11xf32>, tensor<11xi32>) {
  %one = arith.constant 1.0 : f32
  %seven = arith.constant 7 : i32
  %e = tensor.empty() : tensor<11xf32>
  %f = tensor.empty() : tensor<11xi32>
  %r:2 = linalg.generic {indexing_maps = [#all, #all, #all, #all], iterator_types = ["parallel"]}
    ins(%a, %b : tensor<11xf32>, tensor<11xi32>) outs(%e, %f : tensor<11xf32>, tensor<11xi32>) {
  ^bb0(%x: f32, %n: i32, %out: f32, %other: i32):
    %exp = math.exp %x : f32
    %more = arith.addf %exp, %one : f32
    %log = math.log %more : f32
    %tanh = math.tanh %log : f32
    %root = math.rsqrt %more : f32
    %round = math.round %x : f32
    %some = arith.divf %tanh, %root : f32
    %y = arith.subf %some, %round : f32
    %less = arith.subi %n, %seven : i32
    %floor = arith.floordivsi %less, %seven : i32
    %rest = arith.remsi %less, %seven : i32
    %up = arith.ceildivui %n, %seven : i32
    %most = arith.maxui %floor, %up : i32
    %least = arith.minsi %most, %rest : i32
    %k = arith.xori %least, %up : i32
    linalg.yield %y, %k : f32, i32
  } -> (tensor<11xf32>, tensor<11xi32>)
  return %r#0, %r#1 : tensor<11xf32>, tensor<11xi32>
}
