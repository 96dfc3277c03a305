# fp32 with batches given as arrays of pointers, B transposed. Sizes are [M, N, batch, K].
BenchmarkProblems:
  -
    - OperationType: GEMM
      DataType: s
      StridedBatched: False
      TransposeA: False
      TransposeB: True
      Batched: True
