# MXFP4 experts times MXFP8, to bf16, with ragged groups of tokens.
# Sizes are [M, all the experts' columns, experts, K].
BenchmarkProblems:
  -
    - OperationType: GEMM
      DataType: F8
      DestDataType: b
      ComputeDataType: s
      HighPrecisionAccumulate: True
      DataTypeA: F4
      Grouping: RaggedN
      MXBlockA: 32
      MXBlockB: 32
      DataTypeMXSA: E8
      DataTypeMXSB: E8
      TransposeA: True
      TransposeB: False
      Batched: True
      UseBeta: False
