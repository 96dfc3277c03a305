# fp32 throughout, both operands transposed. Sizes are [M, N, batch, K].
BenchmarkProblems:
  -
    - OperationType: GEMM
      DataType: s
      TransposeA: True
      TransposeB: True
      Batched: True

