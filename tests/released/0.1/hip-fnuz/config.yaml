BenchmarkProblems:
- - {OperationType: GEMM, DataType: F8N, DestDataType: s, ComputeDataType: s, HighPrecisionAccumulate: True,
     TransposeA: True, TransposeB: False, Batched: True}
  - ForkParameters: [ThreadTile: [[2, 4]], WorkGroup: [[8, 8, 1]], DepthU: [8]]
    BenchmarkFinalParameters: [ProblemSizes: [Exact: [16, 32, 1, 32]]]
LibraryLogic:
