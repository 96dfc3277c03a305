          # The projections of Meta's Llama 3 70B, for 1 to 4,096 tokens (N).
          # Source: its layer widths: 8,192 hidden, 28,672 feed-forward, and 1,024 each for keys and values.
          # Queries, keys and values, fused
          - Exact: [10240, 1, 1, 8192]
          - Exact: [10240, 16, 1, 8192]
          - Exact: [10240, 64, 1, 8192]
          - Exact: [10240, 256, 1, 8192]
          - Exact: [10240, 4096, 1, 8192]
          # Attention output
          - Exact: [8192, 1, 1, 8192]
          - Exact: [8192, 16, 1, 8192]
          - Exact: [8192, 64, 1, 8192]
          - Exact: [8192, 256, 1, 8192]
          - Exact: [8192, 4096, 1, 8192]
          # Gate and up projections, fused
          - Exact: [57344, 1, 1, 8192]
          - Exact: [57344, 16, 1, 8192]
          - Exact: [57344, 64, 1, 8192]
          - Exact: [57344, 256, 1, 8192]
          - Exact: [57344, 4096, 1, 8192]
          # Down projection
          - Exact: [8192, 1, 1, 28672]
          - Exact: [8192, 16, 1, 28672]
          - Exact: [8192, 64, 1, 28672]
          - Exact: [8192, 256, 1, 28672]
          - Exact: [8192, 4096, 1, 28672]
