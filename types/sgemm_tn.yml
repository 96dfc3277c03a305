# fp32 throughout, A transposed. Sizes are [M, N, batch, K].
BenchmarkProblems:
  -
    - OperationType: GEMM
      DataType: s
      TransposeA: True
      TransposeB: False
      Batched: True

