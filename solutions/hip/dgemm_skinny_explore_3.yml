    # AMD, fp64, sizes with few columns. Splitting K is what fills the GPU.
    - # Benchmark group
      BenchmarkCommonParameters:
        - GlobalSplitUAlgorithm: [MultipleBuffer]
      ForkParameters:
        - GlobalSplitU: [1, 4, 16]
        - Groups:
          -
            # Matrix units. A target that has none for the type keeps the tile.
            - {MatrixInstruction: [16, 16, 4, 1, 1, 1, 1, 2, 1], DepthU: 32, TransposeLDS: 1}
            - {MatrixInstruction: [16, 16, 4, 1, 1, 1, 1, 2, 2], DepthU: 16, TransposeLDS: 1}
            - {MatrixInstruction: [16, 16, 4, 1, 1, 1, 1, 4, 1], DepthU: 16, TransposeLDS: 1}
            - {MatrixInstruction: [16, 16, 4, 1, 1, 1, 2, 4, 1], DepthU: 16, TransposeLDS: 1}
            # Ordinary multiply-adds.
            - {ThreadTile: [4, 4], WorkGroup: [16, 8, 2], DepthU: 16}
            - {ThreadTile: [4, 4], WorkGroup: [16, 4, 4], DepthU: 16}
            - {ThreadTile: [4, 4], WorkGroup: [32, 8, 1], DepthU: 8}
      BenchmarkFinalParameters:
        - ProblemSizes:
