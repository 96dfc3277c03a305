# OCP fp8 times bf8 to fp32, neither operand transposed. Sizes are [M, N, batch, K].
# MacDataTypeA is a key of TensileLite 5, the dialect in which F8 and B8 mean the OCP formats.
BenchmarkProblems:
  -
    - OperationType: GEMM
      DataType: F8B8
      DestDataType: s
      ComputeDataType: s
      HighPrecisionAccumulate: True
      MacDataTypeA: F8B8
      TransposeA: False
      TransposeB: False
      Batched: True
