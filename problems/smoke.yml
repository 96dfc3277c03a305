          # A few small sizes, some ragged, to see that tuning works.
          # Source: made up for gemmtune.
          # EXPLORE_LEVEL: quick
          - Exact: [128, 128, 1, 128]
          - Exact: [256, 16, 1, 256]
          - Exact: [127, 65, 1, 33]
          - Exact: [35, 129, 3, 77]
