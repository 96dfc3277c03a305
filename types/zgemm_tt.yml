# Complex fp64, both operands transposed. Sizes are [M, N, batch, K].
# SPACES: cgemm sgemm
BenchmarkProblems:
  -
    - OperationType: GEMM
      DataType: z
      TransposeA: True
      TransposeB: True
      Batched: True
