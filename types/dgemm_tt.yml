# fp64 throughout, both operands transposed. Sizes are [M, N, batch, K].
BenchmarkProblems:
  -
    - OperationType: GEMM
      DataType: d
      TransposeA: True
      TransposeB: True
      Batched: True
