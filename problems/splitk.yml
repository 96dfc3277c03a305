          # Small outputs with a deep K, where splitting K pays.
          # Source: the split-K tests of AMD's hipBLASLt (github.com/ROCm/hipBLASLt).
          - Exact: [2048, 128, 1, 1024]
          - Exact: [127, 127, 1, 2047]
          - Exact: [128, 128, 1, 2048]
          - Exact: [255, 255, 1, 4095]
          - Exact: [256, 256, 1, 4096]
