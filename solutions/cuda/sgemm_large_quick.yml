    # GPU
    - # Benchmark group
      BenchmarkCommonParameters:
        - PipelineStages: [3]
        - StaggerU: [0]
      ForkParameters:
        - TransposeLDS: [0, 1]
        - Groups:
          -
            - {ThreadTile: [8, 8], WorkGroup: [16, 8, 1], DepthU: 16}
            - {ThreadTile: [4, 4], WorkGroup: [16, 8, 1], DepthU: 16}
      BenchmarkFinalParameters:
        - ProblemSizes:
