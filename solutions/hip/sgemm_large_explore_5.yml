    # AMD, large sizes.
    - # Benchmark group
      ForkParameters:
        - WorkGroupMapping: [1, 8]
        - Groups:
          -
            - {ThreadTile: [8, 8], WorkGroup: [16, 16, 1], DepthU: 16}
            - {ThreadTile: [8, 4], WorkGroup: [16, 16, 1], DepthU: 16}
            - {ThreadTile: [4, 8], WorkGroup: [16, 16, 1], DepthU: 16}
            - {ThreadTile: [4, 4], WorkGroup: [16, 16, 1], DepthU: 16}
            - {ThreadTile: [8, 8], WorkGroup: [16, 16, 1], DepthU: 8}
            - {ThreadTile: [6, 8], WorkGroup: [16, 16, 1], DepthU: 16}
            - {ThreadTile: [8, 6], WorkGroup: [16, 16, 1], DepthU: 16}
            - {ThreadTile: [6, 4], WorkGroup: [8, 32, 1], DepthU: 16}
      BenchmarkFinalParameters:
        - ProblemSizes:
