    # CPU, large sizes. Tiles that need more registers than the host has are rejected.
    - # Benchmark group
      BenchmarkCommonParameters:
        - UnrollK: [8]
      ForkParameters:
        - Groups:
          -
            # For 16 vector registers.
            - {RegisterTile: [2, 6]}
            - {RegisterTile: [3, 4]}
            # For 32.
            - {RegisterTile: [3, 8]}
            - {RegisterTile: [3, 9]}
            - {RegisterTile: [4, 6]}
          -
            # A block of A stays in the second cache.
            - {CacheBlock: [128, 3072, 512], PackB: 1}
            - {CacheBlock: [192, 3072, 384], PackB: 1}
            - {CacheBlock: [80, 3072, 1024], PackB: 1}
            - {CacheBlock: [256, 3072, 512], PackB: 1}
            # With few rows, B is used too little to repay packing.
            - {CacheBlock: [64, 1536, 2048], PackB: 0}
      BenchmarkFinalParameters:
        - ProblemSizes:
