    # NVIDIA, fp64, large sizes.
    - # Each family proposes candidates from the sizes and the GPU.
      ProposeSolutions: 3
      BenchmarkFinalParameters:
        - ProblemSizes:
