          # The experts of DeepSeek-V3, for 1 to 4,096 tokens, and for types with ragged groups.
          # Source: its 7,168 hidden and 2,048 feed-forward, with 8 of 256 experts for each token.
          # Gate and up projections, fused
          - Exact: [4096, 8, 256, 7168]
          - Exact: [4096, 128, 256, 7168]
          - Exact: [4096, 512, 256, 7168]
          - Exact: [4096, 2048, 256, 7168]
          - Exact: [4096, 32768, 256, 7168]
          # Down projection
          - Exact: [7168, 8, 256, 2048]
          - Exact: [7168, 128, 256, 2048]
          - Exact: [7168, 512, 256, 2048]
          - Exact: [7168, 2048, 256, 2048]
          - Exact: [7168, 32768, 256, 2048]
