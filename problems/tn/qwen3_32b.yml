          # The projections of Qwen3 32B, for 1 to 4,096 tokens (N).
          # Source: its layer widths: 5,120 hidden, 25,600 feed-forward, 8,192 for queries, 1,024 for keys.
          # Queries, keys and values, fused
          - Exact: [10240, 1, 1, 5120]
          - Exact: [10240, 16, 1, 5120]
          - Exact: [10240, 64, 1, 5120]
          - Exact: [10240, 256, 1, 5120]
          - Exact: [10240, 4096, 1, 5120]
          # Attention output
          - Exact: [5120, 1, 1, 8192]
          - Exact: [5120, 16, 1, 8192]
          - Exact: [5120, 64, 1, 8192]
          - Exact: [5120, 256, 1, 8192]
          - Exact: [5120, 4096, 1, 8192]
          # Gate and up projections, fused
          - Exact: [51200, 1, 1, 5120]
          - Exact: [51200, 16, 1, 5120]
          - Exact: [51200, 64, 1, 5120]
          - Exact: [51200, 256, 1, 5120]
          - Exact: [51200, 4096, 1, 5120]
          # Down projection
          - Exact: [5120, 1, 1, 25600]
          - Exact: [5120, 16, 1, 25600]
          - Exact: [5120, 64, 1, 25600]
          - Exact: [5120, 256, 1, 25600]
          - Exact: [5120, 4096, 1, 25600]
