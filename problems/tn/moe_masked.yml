          # An eighth of DeepSeek-V3's 256 experts, for types with masked groups. N is an expert's
          # expected count of tokens.
          # Source: its 7,168 hidden and 2,048 feed-forward.
          # Gate and up projections, fused
          - Exact: [4096, 4, 32, 7168]
          - Exact: [4096, 16, 32, 7168]
          - Exact: [4096, 64, 32, 7168]
          - Exact: [4096, 256, 32, 7168]
          # Down projection
          - Exact: [7168, 4, 32, 2048]
          - Exact: [7168, 16, 32, 2048]
          - Exact: [7168, 64, 32, 2048]
          - Exact: [7168, 256, 32, 2048]
