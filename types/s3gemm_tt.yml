# fp32 multiplied as three TF32 products, both operands transposed. Sizes are [M, N, batch, K].
BenchmarkProblems:
  -
    - OperationType: GEMM
      DataType: s
      TripleTF32: True
      TransposeA: True
      TransposeB: True
      Batched: True
