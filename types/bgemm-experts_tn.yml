# bf16 experts, with ragged groups of tokens.
# Sizes are [M, all the experts' columns, experts, K].
BenchmarkProblems:
  -
    - OperationType: GEMM
      DataType: b
      DestDataType: b
      ComputeDataType: s
      HighPrecisionAccumulate: True
      Grouping: RaggedN
      TransposeA: True
      TransposeB: False
      Batched: True
      UseBeta: False
