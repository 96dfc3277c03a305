# OCP fp8 to bf16, with scales per 128 x 128 of the weight and per 128 of a token.
# Sizes are [M, N, batch, K].
BenchmarkProblems:
  -
    - OperationType: GEMM
      DataType: F8
      DestDataType: b
      ComputeDataType: s
      HighPrecisionAccumulate: True
      MXBlockA: [128, 128]
      MXBlockB: 128
      DataTypeMXSA: S
      DataTypeMXSB: S
      TransposeA: True
      TransposeB: False
      Batched: True
      UseBeta: False
