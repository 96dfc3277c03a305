# Complex fp64, both operands transposed. Sizes are [M, N, batch, K].
BenchmarkProblems:
  -
    - OperationType: GEMM
      DataType: z
      TransposeA: True
      TransposeB: True
      Batched: True
