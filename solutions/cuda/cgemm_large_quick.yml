    # NVIDIA, complex numbers, large sizes.
    - # Each family proposes candidates from the sizes and the GPU.
      ProposeSolutions: quick
      BenchmarkFinalParameters:
        - ProblemSizes:
