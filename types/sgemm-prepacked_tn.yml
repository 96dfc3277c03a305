# fp32 throughout, A prepacked on a CPU. Sizes are [M, N, batch, K].
BenchmarkProblems:
  -
    - OperationType: GEMM
      DataType: s
      TransposeA: True
      TransposeB: False
      Batched: True

      PrepackedA: True
