# Complex fp64, B transposed. Sizes are [M, N, batch, K].
BenchmarkProblems:
  -
    - OperationType: GEMM
      DataType: z
      TransposeA: False
      TransposeB: True
      Batched: True
