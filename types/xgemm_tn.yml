# fp32 multiplied as TF32, A transposed. Sizes are [M, N, batch, K].
BenchmarkProblems:
  -
    - OperationType: GEMM
      DataType: s
      F32XdlMathOp: x
      TransposeA: True
      TransposeB: False
      Batched: True
