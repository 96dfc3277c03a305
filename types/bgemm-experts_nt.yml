# The gradient of bf16 experts' weights, with ragged groups of tokens along K.
# Sizes are [M, N, experts, all the experts' K].
BenchmarkProblems:
  -
    - OperationType: GEMM
      DataType: b
      DestDataType: b
      ComputeDataType: s
      HighPrecisionAccumulate: True
      Grouping: RaggedK
      TransposeA: False
      TransposeB: True
      Batched: True
      UseBeta: False
