# fp16 with fp16 scalars (Tensile's hgemm), neither operand transposed. Sizes are [M, N, batch, K].
BenchmarkProblems:
  -
    - OperationType: GEMM
      DataType: h
      DestDataType: h
      ComputeDataType: h
      TransposeA: False
      TransposeB: False
      Batched: True
