# OCP fp8 to fp32, B transposed. Sizes are [M, N, batch, K].
# MacDataTypeA is a key of TensileLite 5, the dialect in which F8 and B8 mean the OCP formats.
BenchmarkProblems:
  -
    - OperationType: GEMM
      DataType: F8
      DestDataType: s
      ComputeDataType: s
      HighPrecisionAccumulate: True
      MacDataTypeA: F8
      TransposeA: False
      TransposeB: True
      Batched: True
