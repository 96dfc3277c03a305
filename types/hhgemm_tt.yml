# fp16 with fp16 scalars (Tensile's hgemm), both operands transposed. Sizes are [M, N, batch, K].
BenchmarkProblems:
  -
    - OperationType: GEMM
      DataType: h
      DestDataType: h
      ComputeDataType: h
      TransposeA: True
      TransposeB: True
      Batched: True
