# OCP fp8 experts to bf16, with block scales and a count of live tokens for each.
# Sizes are [M, an expert's expected tokens, experts, K].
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
      Grouping: Masked
      TransposeA: True
      TransposeB: False
      Batched: True
      UseBeta: False
