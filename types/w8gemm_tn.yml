# An OCP fp8 weight with a scale for each output, under bf16.
# Sizes are [M, N, batch, K].
BenchmarkProblems:
  -
    - OperationType: GEMM
      DataType: b
      DestDataType: b
      ComputeDataType: s
      HighPrecisionAccumulate: True
      DataTypeA: F8
      MXBlockA: -1
      DataTypeMXSA: S
      TransposeA: True
      TransposeB: False
      Batched: True
      UseBeta: False
