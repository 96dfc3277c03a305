# fp64 throughout, B transposed. Sizes are [M, N, batch, K].
BenchmarkProblems:
  -
    - OperationType: GEMM
      DataType: d
      TransposeA: False
      TransposeB: True
      Batched: True
