    # CPU, sizes with few columns. Tiles that need more registers than the host has are rejected.
    - # Benchmark group
      BenchmarkCommonParameters:
        - UnrollK: [8]
      ForkParameters:
        - PackB: [0, 1]
        - Groups:
          -
            # For 16 vector registers.
            - {RegisterTile: [2, 4]}
            - {RegisterTile: [3, 4]}
            - {RegisterTile: [2, 6]}
            - {RegisterTile: [1, 8]}
            # For 32.
            - {RegisterTile: [2, 8]}
            - {RegisterTile: [3, 8]}
            - {RegisterTile: [4, 4]}
            - {RegisterTile: [1, 16]}
          -
            # With few columns, A is used too little to repay packing.
            - {CacheBlock: [48, 3072, 64], PackA: 0}
            - {CacheBlock: [512, 3072, 64], PackA: 0}
            - {CacheBlock: [192, 3072, 256], PackA: 0}
            - {CacheBlock: [1024, 3072, 16], PackA: 0}
            - {CacheBlock: [256, 3072, 128], PackA: 0}
            # With more, it pays.
            - {CacheBlock: [192, 3072, 256], PackA: 1}
            - {CacheBlock: [96, 3072, 256], PackA: 1}
            - {CacheBlock: [256, 3072, 128], PackA: 1}
            - {CacheBlock: [48, 3072, 1024], PackA: 1}
      BenchmarkFinalParameters:
        - ProblemSizes:
