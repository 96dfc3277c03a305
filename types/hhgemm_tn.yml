# fp16 with fp16 scalars (Tensile's hgemm), A transposed. Sizes are [M, N, batch, K].
BenchmarkProblems:
  -
    - OperationType: GEMM
      DataType: h
      DestDataType: h
      ComputeDataType: h
      TransposeA: True
      TransposeB: False
      Batched: True
