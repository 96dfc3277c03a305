# bf16 with a gate, whose rows are the first half of the weight.
# Sizes are [M, N, batch, K].
BenchmarkProblems:
  -
    - OperationType: GEMM
      DataType: b
      DestDataType: b
      ComputeDataType: s
      HighPrecisionAccumulate: True
      Gated: Halves
      TransposeA: True
      TransposeB: False
      Batched: True
      UseBeta: False
