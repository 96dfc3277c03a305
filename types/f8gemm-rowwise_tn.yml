# OCP fp8 to bf16, with a scale for each output and for each token.
# Sizes are [M, N, batch, K].
# MacDataTypeA is a key of TensileLite 5, the dialect in which F8 means the OCP format.
BenchmarkProblems:
  -
    - OperationType: GEMM
      DataType: F8
      DestDataType: b
      ComputeDataType: s
      HighPrecisionAccumulate: True
      MacDataTypeA: F8
      UseScaleAB: Vector
      TransposeA: True
      TransposeB: False
      Batched: True
      UseBeta: False
