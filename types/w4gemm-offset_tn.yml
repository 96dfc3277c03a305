# An int4 weight with a scale and an offset per 128, under bf16, as in PyTorch.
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
      ScaleZeroPointA: Offset
      TransposeA: True
      TransposeB: False
      Batched: True
      UseBeta: False
