          # The experts of gpt-oss-120b, for 1 to 4,096 tokens, and for types with ragged groups.
          # Source: its 2,880 hidden and 2,880 feed-forward, with 4 of 128 experts for each token.
          # Gate and up projections, fused
          - Exact: [5760, 4, 128, 2880]
          - Exact: [5760, 64, 128, 2880]
          - Exact: [5760, 256, 128, 2880]
          - Exact: [5760, 1024, 128, 2880]
          - Exact: [5760, 16384, 128, 2880]
          # Down projection
          - Exact: [2880, 4, 128, 2880]
          - Exact: [2880, 64, 128, 2880]
          - Exact: [2880, 256, 128, 2880]
          - Exact: [2880, 1024, 128, 2880]
          - Exact: [2880, 16384, 128, 2880]
