# An MXFP4 weight under bf16.
# Sizes are [M, N, batch, K].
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
      TransposeA: True
      TransposeB: False
      Batched: True
      UseBeta: False
