# MXFP4 experts under bf16.
# Sizes are [M, all the experts' columns, experts, K].
BenchmarkProblems:
  -
    - OperationType: GEMM
      DataType: b
      DestDataType: b
      ComputeDataType: s
      HighPrecisionAccumulate: True
      DataTypeA: F4
      MXBlockA: 32
      DataTypeMXSA: E8
      Grouping: RaggedN
      TransposeA: True
      TransposeB: False
      Batched: True
      UseBeta: False
