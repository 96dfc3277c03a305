# An NVFP4 weight under bf16, with the scale of its whole tensor.
# Sizes are [M, N, batch, K].
BenchmarkProblems:
  -
    - OperationType: GEMM
      DataType: b
      DestDataType: b
      ComputeDataType: s
      HighPrecisionAccumulate: True
      DataTypeA: F4
      MXBlockA: 16
      DataTypeMXSA: F8
      UseScaleAB: Scalar
      TransposeA: True
      TransposeB: False
      Batched: True
      UseBeta: False
