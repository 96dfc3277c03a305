    # AMD, large sizes.
    - # Benchmark group
      ForkParameters:
        - WorkGroupMapping: [1, 4, 8, 16]
        - PrefetchLocalRead: [0, 1]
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
            - {ThreadTile: [8, 8], WorkGroup: [16, 8, 1], DepthU: 16}
            - {ThreadTile: [8, 8], WorkGroup: [32, 8, 1], DepthU: 8}
            - {ThreadTile: [4, 4], WorkGroup: [16, 8, 2], DepthU: 32}
      BenchmarkFinalParameters:
        - ProblemSizes:
