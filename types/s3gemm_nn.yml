# fp32 multiplied as three TF32 products, neither operand transposed. Sizes are [M, N, batch, K].
BenchmarkProblems:
  -
    - OperationType: GEMM
      DataType: s
      TripleTF32: True
      TransposeA: False
      TransposeB: False
      Batched: True
