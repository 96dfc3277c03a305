# Complex fp64, neither operand transposed. Sizes are [M, N, batch, K].
BenchmarkProblems:
  -
    - OperationType: GEMM
      DataType: z
      TransposeA: False
      TransposeB: False
      Batched: True
