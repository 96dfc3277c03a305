# An OCP fp8 weight with scales per 128 x 128, under bf16.
# Sizes are [M, N, batch, K].
BenchmarkProblems:
  -
    - OperationType: GEMM
      DataType: b
      DestDataType: b
      ComputeDataType: s
      HighPrecisionAccumulate: True
      DataTypeA: F8
      MXBlockA: [128, 128]
      DataTypeMXSA: S
      TransposeA: True
      TransposeB: False
      Batched: True
      UseBeta: False
