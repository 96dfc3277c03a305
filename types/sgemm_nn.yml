# fp32 throughout, neither operand transposed. Sizes are [M, N, batch, K].
BenchmarkProblems:
  -
    - OperationType: GEMM
      DataType: s
      TransposeA: False
      TransposeB: False
      Batched: True

