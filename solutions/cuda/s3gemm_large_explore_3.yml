    # NVIDIA, fp32 as three TF32 products, large sizes.
    - # Each family proposes candidates from the sizes and the GPU.
      ProposeSolutions: 3
      BenchmarkFinalParameters:
        - ProblemSizes:
