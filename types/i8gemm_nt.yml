# int8 to int8, which saturates, B transposed. Sizes are [M, N, batch, K].
BenchmarkProblems:
  -
    - OperationType: GEMM
      DataType: I8
      DestDataType: I8
      ComputeDataType: I
      HighPrecisionAccumulate: True
      TransposeA: False
      TransposeB: True
      Batched: True
