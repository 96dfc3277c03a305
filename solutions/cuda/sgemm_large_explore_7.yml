    # NVIDIA, fp32, large sizes.
    - # Each family proposes candidates from the sizes and the GPU.
      ProposeSolutions: 7
      BenchmarkFinalParameters:
        - ProblemSizes:
