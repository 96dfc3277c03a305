    # AMD, large sizes.
    - # Benchmark group
      ForkParameters:
        - WorkGroupMapping: [8]
        - Groups:
          -
            - {ThreadTile: [8, 8], WorkGroup: [16, 16, 1], DepthU: 16}
            - {ThreadTile: [8, 4], WorkGroup: [16, 16, 1], DepthU: 16}
      BenchmarkFinalParameters:
        - ProblemSizes:
