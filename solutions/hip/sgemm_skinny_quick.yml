    # AMD, sizes with few columns. Splitting K is what fills the GPU.
    - # Benchmark group
      BenchmarkCommonParameters:
        - GlobalSplitUAlgorithm: [MultipleBuffer]
      ForkParameters:
        - GlobalSplitU: [1, 8]
        - Groups:
          -
            - {ThreadTile: [4, 4], WorkGroup: [16, 4, 4], DepthU: 32}
            - {ThreadTile: [4, 4], WorkGroup: [16, 8, 2], DepthU: 32}
      BenchmarkFinalParameters:
        - ProblemSizes:
