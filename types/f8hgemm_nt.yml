# fp16 with A stored as OCP fp8, B transposed. Sizes are [M, N, batch, K].
# MacDataTypeA is a key of TensileLite 5, the dialect in which F8 and B8 mean the OCP formats.
BenchmarkProblems:
  -
    - OperationType: GEMM
      DataType: h
      DestDataType: h
      ComputeDataType: s
      HighPrecisionAccumulate: True
      DataTypeA: F8
      MacDataTypeA: h
      TransposeA: False
      TransposeB: True
      Batched: True
