# Packs of four int8 along K to int32 (Tensile's igemm), neither operand transposed. Sizes are [M, N, batch, K].
BenchmarkProblems:
  -
    - OperationType: GEMM
      DataType: 4xi8
      DestDataType: I
      ComputeDataType: I
      TransposeA: False
      TransposeB: False
      Batched: True
