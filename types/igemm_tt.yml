# int8 to int32, both operands transposed. Sizes are [M, N, batch, K].
BenchmarkProblems:
  -
    - OperationType: GEMM
      DataType: I8
      DestDataType: I
      ComputeDataType: I
      HighPrecisionAccumulate: True
      TransposeA: True
      TransposeB: True
      Batched: True
