# Packs of four int8 along K to int32 (Tensile's igemm), both operands transposed. Sizes are [M, N, batch, K].
BenchmarkProblems:
  -
    - OperationType: GEMM
      DataType: 4xi8
      DestDataType: I
      ComputeDataType: I
      TransposeA: True
      TransposeB: True
      Batched: True
