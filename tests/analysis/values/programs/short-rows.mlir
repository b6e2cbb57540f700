// Each combiner over short rows, which one thread reduces as a vector.
func.func @main(%a: tensor<5x4xf32>, %b: tensor<5x4xi32>, %f: tensor<5xf32>, %i: tensor<5xi32>) -> (tensor<5xf32>, tensor<5xf32>, tensor<5xf32>, tensor<5xf32>, tensor<5xi32>, tensor<5xi32>, tensor<5xi32>, tensor<5xi32>, tensor<5xi32>, tensor<5xi32>, tensor<5xi32>) {
  %minnumf = linalg.reduce { arith.minnumf } ins(%a : tensor<5x4xf32>) outs(%f : tensor<5xf32>) dimensions = [1]
  %maxnumf = linalg.reduce { arith.maxnumf } ins(%a : tensor<5x4xf32>) outs(%f : tensor<5xf32>) dimensions = [1]
  %minimumf = linalg.reduce { arith.minimumf } ins(%a : tensor<5x4xf32>) outs(%f : tensor<5xf32>) dimensions = [1]
  %mulf = linalg.reduce { arith.mulf } ins(%a : tensor<5x4xf32>) outs(%f : tensor<5xf32>) dimensions = [1]
  %minsi = linalg.reduce { arith.minsi } ins(%b : tensor<5x4xi32>) outs(%i : tensor<5xi32>) dimensions = [1]
  %minui = linalg.reduce { arith.minui } ins(%b : tensor<5x4xi32>) outs(%i : tensor<5xi32>) dimensions = [1]
  %maxui = linalg.reduce { arith.maxui } ins(%b : tensor<5x4xi32>) outs(%i : tensor<5xi32>) dimensions = [1]
  %muli = linalg.reduce { arith.muli } ins(%b : tensor<5x4xi32>) outs(%i : tensor<5xi32>) dimensions = [1]
  %andi = linalg.reduce { arith.andi } ins(%b : tensor<5x4xi32>) outs(%i : tensor<5xi32>) dimensions = [1]
  %ori = linalg.reduce { arith.ori } ins(%b : tensor<5x4xi32>) outs(%i : tensor<5xi32>) dimensions = [1]
  %xori = linalg.reduce { arith.xori } ins(%b : tensor<5x4xi32>) outs(%i : tensor<5xi32>) dimensions = [1]
  return %minnumf, %maxnumf, %minimumf, %mulf, %minsi, %minui, %maxui, %muli, %andi, %ori, %xori : tensor<5xf32>, tensor<5xf32>, tensor<5xf32>, tensor<5xf32>, tensor<5xi32>, tensor<5xi32>, tensor<5xi32>, tensor<5xi32>, tensor<5xi32>, tensor<5xi32>, tensor<5xi32>
}
