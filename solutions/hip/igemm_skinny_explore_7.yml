    # AMD, int8, sizes with few columns. Splitting K is what fills the GPU.
    - # Benchmark group
      BenchmarkCommonParameters:
        - GlobalSplitUAlgorithm: [MultipleBuffer]
      ForkParameters:
        - GlobalSplitU: [1, 2, 3, 4, 5, 8, 12, 16, 32, 64]
        - Groups:
          -
            # Matrix units. A target that has none for the type keeps the tile.
            - {MatrixInstruction: [16, 16, 32, 1, 1, 1, 1, 2, 1], DepthU: 256, TransposeLDS: 1}
            - {MatrixInstruction: [16, 16, 32, 1, 1, 1, 1, 2, 2], DepthU: 128, TransposeLDS: 1}
            - {MatrixInstruction: [16, 16, 32, 1, 1, 1, 1, 4, 1], DepthU: 128, TransposeLDS: 1}
            - {MatrixInstruction: [16, 16, 32, 1, 1, 1, 2, 4, 1], DepthU: 128, TransposeLDS: 1}
            - {MatrixInstruction: [16, 16, 32, 1, 1, 2, 2, 2, 2], DepthU: 128, TransposeLDS: 1}
            - {MatrixInstruction: [16, 16, 32, 1, 1, 1, 1, 1, 1], DepthU: 64, TransposeLDS: 1}
            - {MatrixInstruction: [16, 16, 32, 1, 1, 1, 4, 4, 1], DepthU: 128, TransposeLDS: 1}
            - {MatrixInstruction: [16, 16, 32, 1, 1, 1, 1, 2, 2], DepthU: 256, TransposeLDS: 1}
            # Ordinary multiply-adds.
            - {ThreadTile: [4, 4], WorkGroup: [16, 8, 2], DepthU: 32}
            - {ThreadTile: [4, 4], WorkGroup: [16, 4, 4], DepthU: 32}
            - {ThreadTile: [4, 4], WorkGroup: [32, 8, 1], DepthU: 16}
            - {ThreadTile: [4, 4], WorkGroup: [8, 16, 2], DepthU: 32}
            - {ThreadTile: [2, 2], WorkGroup: [8, 8, 4], DepthU: 16}
            - {ThreadTile: [4, 2], WorkGroup: [16, 8, 1], DepthU: 8}
      BenchmarkFinalParameters:
        - ProblemSizes:
