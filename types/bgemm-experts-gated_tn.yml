# bf16 experts with a gate, whose rows are the first half of each weight.
# Sizes are [M, all the experts' columns, experts, K].
BenchmarkProblems:
  -
    - OperationType: GEMM
      DataType: b
      DestDataType: b
      ComputeDataType: s
      HighPrecisionAccumulate: True
      Grouping: RaggedN
      Gated: Halves
      TransposeA: True
      TransposeB: False
      Batched: True
      UseBeta: False
