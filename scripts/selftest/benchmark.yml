    - # Two cubes, a language model's projection at three token counts, and a ragged size.
      ProposeSolutions: 5
      BenchmarkFinalParameters:
        - ProblemSizes:
          - Exact: [4096, 4096, 1, 4096]
          - Exact: [1024, 1024, 1, 1024]
          - Exact: [6144, 2048, 1, 4096]
          - Exact: [6144, 256, 1, 4096]
          - Exact: [6144, 16, 1, 4096]
          - Exact: [1500, 700, 1, 2055]
