# Complex fp32, A transposed. Sizes are [M, N, batch, K].
BenchmarkProblems:
  -
    - OperationType: GEMM
      DataType: c
      TransposeA: True
      TransposeB: False
      Batched: True
