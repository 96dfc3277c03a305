          # A language model's four projections, for 1 to 4,096 tokens (N).
          # Source: the layer widths of Meta's Llama 3 8B: 4,096 hidden, 14,336 feed-forward and
          # 1,024 each for keys and values. PyTorch's linear layers call these as TN.
          # Queries, keys and values, fused
          - Exact: [6144, 1, 1, 4096]
          - Exact: [6144, 16, 1, 4096]
          - Exact: [6144, 64, 1, 4096]
          - Exact: [6144, 256, 1, 4096]
          - Exact: [6144, 4096, 1, 4096]
          # Attention output
          - Exact: [4096, 1, 1, 4096]
          - Exact: [4096, 16, 1, 4096]
          - Exact: [4096, 64, 1, 4096]
          - Exact: [4096, 256, 1, 4096]
          - Exact: [4096, 4096, 1, 4096]
          # Gate and up projections, fused
          - Exact: [28672, 1, 1, 4096]
          - Exact: [28672, 16, 1, 4096]
          - Exact: [28672, 64, 1, 4096]
          - Exact: [28672, 256, 1, 4096]
          - Exact: [28672, 4096, 1, 4096]
          # Down projection
          - Exact: [4096, 1, 1, 14336]
          - Exact: [4096, 16, 1, 14336]
          - Exact: [4096, 64, 1, 14336]
          - Exact: [4096, 256, 1, 14336]
          - Exact: [4096, 4096, 1, 14336]
