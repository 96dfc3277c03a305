    # NVIDIA, fp64, small sizes and those with few columns.
    - # Each family proposes candidates from the sizes and the GPU.
      ProposeSolutions: 7
      BenchmarkFinalParameters:
        - ProblemSizes:
