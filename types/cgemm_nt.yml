# Complex fp32, B transposed. Sizes are [M, N, batch, K].
# SPACES: sgemm
BenchmarkProblems:
  -
    - OperationType: GEMM
      DataType: c
      TransposeA: False
      TransposeB: True
      Batched: True
