          # The projections of DeepSeek-V3's attention and shared expert, for 1 to 4,096 tokens (N).
          # Source: its layer widths: 7,168 hidden, latents of 1,536 and 512, 128 heads, 2,048 feed-forward.
          # Both latents, fused
          - Exact: [2112, 1, 1, 7168]
          - Exact: [2112, 16, 1, 7168]
          - Exact: [2112, 64, 1, 7168]
          - Exact: [2112, 256, 1, 7168]
          - Exact: [2112, 4096, 1, 7168]
          # Queries
          - Exact: [24576, 1, 1, 1536]
          - Exact: [24576, 16, 1, 1536]
          - Exact: [24576, 64, 1, 1536]
          - Exact: [24576, 256, 1, 1536]
          - Exact: [24576, 4096, 1, 1536]
          # Keys and values
          - Exact: [32768, 1, 1, 512]
          - Exact: [32768, 16, 1, 512]
          - Exact: [32768, 64, 1, 512]
          - Exact: [32768, 256, 1, 512]
          - Exact: [32768, 4096, 1, 512]
          # Attention output
          - Exact: [7168, 1, 1, 16384]
          - Exact: [7168, 16, 1, 16384]
          - Exact: [7168, 64, 1, 16384]
          - Exact: [7168, 256, 1, 16384]
          - Exact: [7168, 4096, 1, 16384]
          # Gate and up projections, fused
          - Exact: [4096, 1, 1, 7168]
          - Exact: [4096, 16, 1, 7168]
          - Exact: [4096, 64, 1, 7168]
          - Exact: [4096, 256, 1, 7168]
          - Exact: [4096, 4096, 1, 7168]
          # Down projection
          - Exact: [7168, 1, 1, 2048]
          - Exact: [7168, 16, 1, 2048]
          - Exact: [7168, 64, 1, 2048]
          - Exact: [7168, 256, 1, 2048]
          - Exact: [7168, 4096, 1, 2048]
