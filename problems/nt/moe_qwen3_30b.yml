          # The gradients of Qwen3 30B-A3B's experts' weights, for 4,096 and 16,384 tokens.
          # Source: its 2,048 hidden and 768 feed-forward, with 8 of 128 experts for each token.
          # Gate and up projections, fused
          - Exact: [2048, 1536, 128, 32768]
          - Exact: [2048, 1536, 128, 131072]
          # Down projection
          - Exact: [768, 2048, 128, 32768]
          - Exact: [768, 2048, 128, 131072]
