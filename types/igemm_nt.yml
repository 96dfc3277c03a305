# int8 to int32, B transposed. Sizes are [M, N, batch, K].
BenchmarkProblems:
  -
    - OperationType: GEMM
      DataType: I8
      DestDataType: I
      ComputeDataType: I
      HighPrecisionAccumulate: True
      TransposeA: False
      TransposeB: True
      Batched: True
