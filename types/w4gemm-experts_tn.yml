# int4 experts with a scale per 128, under bf16.
# Sizes are [M, all the experts' columns, experts, K].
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
      Grouping: RaggedN
      TransposeA: True
      TransposeB: False
      Batched: True
      UseBeta: False
