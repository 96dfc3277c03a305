# fp64 throughout, neither operand transposed. Sizes are [M, N, batch, K].
BenchmarkProblems:
  -
    - OperationType: GEMM
      DataType: d
      TransposeA: False
      TransposeB: False
      Batched: True
