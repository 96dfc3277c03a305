          # The experts of Qwen3 30B-A3B, for 1 to 4,096 tokens, and for types with ragged groups.
          # Source: its 2,048 hidden and 768 feed-forward, with 8 of 128 experts for each token.
          # Gate and up projections, fused
          - Exact: [1536, 8, 128, 2048]
          - Exact: [1536, 128, 128, 2048]
          - Exact: [1536, 512, 128, 2048]
          - Exact: [1536, 2048, 128, 2048]
          - Exact: [1536, 32768, 128, 2048]
          # Down projection
          - Exact: [2048, 8, 128, 768]
          - Exact: [2048, 128, 128, 768]
          - Exact: [2048, 512, 128, 768]
          - Exact: [2048, 2048, 128, 768]
          - Exact: [2048, 32768, 128, 768]
