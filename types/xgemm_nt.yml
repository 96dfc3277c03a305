# fp32 multiplied as TF32, B transposed. Sizes are [M, N, batch, K].
BenchmarkProblems:
  -
    - OperationType: GEMM
      DataType: s
      F32XdlMathOp: x
      TransposeA: False
      TransposeB: True
      Batched: True
