# Complex fp32, neither operand transposed. Sizes are [M, N, batch, K].
BenchmarkProblems:
  -
    - OperationType: GEMM
      DataType: c
      TransposeA: False
      TransposeB: False
      Batched: True
