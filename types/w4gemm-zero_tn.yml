# An int4 weight with a scale and a zero point per 128, under fp16, as from GPTQ or AWQ.
# Sizes are [M, N, batch, K].
BenchmarkProblems:
  -
    - OperationType: GEMM
      DataType: h
      DestDataType: h
      ComputeDataType: s
      HighPrecisionAccumulate: True
      DataTypeA: I4
      UseScaleAB: Block
      ScaleBlockSizeA: 128
      ScaleZeroPointA: True
      TransposeA: True
      TransposeB: False
      Batched: True
      UseBeta: False
