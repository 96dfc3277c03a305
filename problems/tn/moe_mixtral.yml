          # The experts of Mixtral 8x7B, for 1 to 4,096 tokens, and for types with ragged groups.
          # Source: its 4,096 hidden and 14,336 feed-forward, with 2 of 8 experts for each token.
          # Gate and up projections, fused
          - Exact: [28672, 2, 8, 4096]
          - Exact: [28672, 32, 8, 4096]
          - Exact: [28672, 128, 8, 4096]
          - Exact: [28672, 512, 8, 4096]
          - Exact: [28672, 8192, 8, 4096]
          # Down projection
          - Exact: [4096, 2, 8, 14336]
          - Exact: [4096, 32, 8, 14336]
          - Exact: [4096, 128, 8, 14336]
          - Exact: [4096, 512, 8, 14336]
          - Exact: [4096, 8192, 8, 14336]
