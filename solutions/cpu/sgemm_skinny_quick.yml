    # CPU, sizes with few columns. Tiles that need more registers than the host has are rejected.
    - # Benchmark group
      BenchmarkCommonParameters:
        - UnrollK: [8]
      ForkParameters:
        - Groups:
          -
            # For 16 vector registers.
            - {RegisterTile: [2, 4]}
            # For 32.
            - {RegisterTile: [2, 8]}
          -
            # With few columns, A is used too little to repay packing.
            - {CacheBlock: [48, 3072, 64], PackA: 0}
            # With more, it pays.
            - {CacheBlock: [192, 3072, 256], PackA: 1}
      BenchmarkFinalParameters:
        - ProblemSizes:
