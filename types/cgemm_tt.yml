# Complex fp32, both operands transposed. Sizes are [M, N, batch, K].
BenchmarkProblems:
  -
    - OperationType: GEMM
      DataType: c
      TransposeA: True
      TransposeB: True
      Batched: True
