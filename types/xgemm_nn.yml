# fp32 multiplied as TF32, neither operand transposed. Sizes are [M, N, batch, K].
BenchmarkProblems:
  -
    - OperationType: GEMM
      DataType: s
      F32XdlMathOp: x
      TransposeA: False
      TransposeB: False
      Batched: True
