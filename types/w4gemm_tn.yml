# An int4 weight with a scale per 128, under bf16.
# Sizes are [M, N, batch, K].
BenchmarkProblems:
  -
    - OperationType: GEMM
      DataType: b
      DestDataType: b
      ComputeDataType: s
      HighPrecisionAccumulate: True
      DataTypeA: I4
      UseScaleAB: Block
      ScaleBlockSizeA: 128
      TransposeA: True
      TransposeB: False
      Batched: True
      UseBeta: False
