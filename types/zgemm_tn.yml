# Complex fp64, A transposed. Sizes are [M, N, batch, K].
BenchmarkProblems:
  -
    - OperationType: GEMM
      DataType: z
      TransposeA: True
      TransposeB: False
      Batched: True
