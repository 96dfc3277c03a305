    # NVIDIA, fp32 as three TF32 products, small sizes and those with few columns.
    - # Each family proposes candidates from the sizes and the GPU.
      ProposeSolutions: 3
      BenchmarkFinalParameters:
        - ProblemSizes:
