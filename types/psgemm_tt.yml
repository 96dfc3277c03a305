# fp32 with batches given as arrays of pointers, both operands transposed. Sizes are [M, N, batch, K].
BenchmarkProblems:
  -
    - OperationType: GEMM
      DataType: s
      StridedBatched: False
      TransposeA: True
      TransposeB: True
      Batched: True
