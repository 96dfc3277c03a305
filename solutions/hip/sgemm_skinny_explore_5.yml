    # AMD, sizes with few columns. Splitting K is what fills the GPU.
    - # Benchmark group
      BenchmarkCommonParameters:
        - GlobalSplitUAlgorithm: [MultipleBuffer]
      ForkParameters:
        - GlobalSplitU: [1, 2, 4, 8, 16, 64]
        - Groups:
          -
            - {ThreadTile: [4, 4], WorkGroup: [16, 4, 4], DepthU: 32}
            - {ThreadTile: [4, 4], WorkGroup: [16, 8, 2], DepthU: 32}
            - {ThreadTile: [4, 2], WorkGroup: [16, 4, 4], DepthU: 32}
            - {ThreadTile: [4, 4], WorkGroup: [16, 16, 1], DepthU: 16}
            - {ThreadTile: [4, 4], WorkGroup: [32, 4, 2], DepthU: 16}
            - {ThreadTile: [2, 2], WorkGroup: [8, 8, 4], DepthU: 32}
      BenchmarkFinalParameters:
        - ProblemSizes:
