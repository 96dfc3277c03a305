          # The experts of Qwen3 235B, for 1 to 4,096 tokens, and for types with ragged groups.
          # Source: its 4,096 hidden and 1,536 feed-forward, with 8 of 128 experts for each token.
          # Gate and up projections, fused
          - Exact: [3072, 8, 128, 4096]
          - Exact: [3072, 128, 128, 4096]
          - Exact: [3072, 512, 128, 4096]
          - Exact: [3072, 2048, 128, 4096]
          - Exact: [3072, 32768, 128, 4096]
          # Down projection
          - Exact: [4096, 8, 128, 1536]
          - Exact: [4096, 128, 128, 1536]
          - Exact: [4096, 512, 128, 1536]
          - Exact: [4096, 2048, 128, 1536]
          - Exact: [4096, 32768, 128, 1536]
