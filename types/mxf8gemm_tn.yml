# MXFP8 to bf16: OCP fp8, with a power of two for each 32 of K.
# Sizes are [M, N, batch, K].
BenchmarkProblems:
  -
    - OperationType: GEMM
      DataType: F8
      DestDataType: b
      ComputeDataType: s
      HighPrecisionAccumulate: True
      MXBlockA: 32
      MXBlockB: 32
      DataTypeMXSA: E8
      DataTypeMXSB: E8
      TransposeA: True
      TransposeB: False
      Batched: True
      UseBeta: False
