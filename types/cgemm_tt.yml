# Complex fp32, both operands transposed. Sizes are [M, N, batch, K].
# SPACES: sgemm
BenchmarkProblems:
  -
    - OperationType: GEMM
      DataType: c
      TransposeA: True
      TransposeB: True
      Batched: True
