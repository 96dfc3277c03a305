# int8 to int8, which saturates, A transposed. Sizes are [M, N, batch, K].
BenchmarkProblems:
  -
    - OperationType: GEMM
      DataType: I8
      DestDataType: I8
      ComputeDataType: I
      HighPrecisionAccumulate: True
      TransposeA: True
      TransposeB: False
      Batched: True
