# OCP bf8 to fp32, both operands transposed. Sizes are [M, N, batch, K].
# MacDataTypeA is a key of TensileLite 5, the dialect in which F8 and B8 mean the OCP formats.
BenchmarkProblems:
  -
    - OperationType: GEMM
      DataType: B8
      DestDataType: s
      ComputeDataType: s
      HighPrecisionAccumulate: True
      MacDataTypeA: B8
      TransposeA: True
      TransposeB: True
      Batched: True
