# fp32 throughout, B transposed. Sizes are [M, N, batch, K].
BenchmarkProblems:
  -
    - OperationType: GEMM
      DataType: s
      TransposeA: False
      TransposeB: True
      Batched: True

