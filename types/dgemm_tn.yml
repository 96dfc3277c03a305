# fp64 throughout, A transposed. Sizes are [M, N, batch, K].
BenchmarkProblems:
  -
    - OperationType: GEMM
      DataType: d
      TransposeA: True
      TransposeB: False
      Batched: True
