    # CPU
    - # Benchmark group
      ForkParameters:
        - RegisterTile: [[2, 6], [3, 4], [3, 8]]
        - PackB: [0, 1]
      BenchmarkFinalParameters:
        - ProblemSizes:
