# Complex fp32, B transposed. Sizes are [M, N, batch, K].
BenchmarkProblems:
  -
    - OperationType: GEMM
      DataType: c
      TransposeA: False
      TransposeB: True
      Batched: True
