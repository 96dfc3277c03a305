    # AMD, fp64, large sizes.
    - # Benchmark group
      ForkParameters:
        - WorkGroupMapping: [8]
        - Groups:
          -
            # Matrix units. A target that has none for the type keeps the tile.
            - {MatrixInstruction: [16, 16, 4, 1, 1, 4, 4, 2, 2], DepthU: 8, TransposeLDS: 1}
            - {MatrixInstruction: [16, 16, 4, 1, 1, 2, 2, 2, 2], DepthU: 16, TransposeLDS: 1}
            - {MatrixInstruction: [16, 16, 4, 1, 1, 4, 2, 2, 2], DepthU: 8, TransposeLDS: 1}
            - {MatrixInstruction: [16, 16, 4, 1, 1, 2, 4, 2, 2], DepthU: 8, TransposeLDS: 1}
            # Ordinary multiply-adds.
            - {ThreadTile: [4, 4], WorkGroup: [16, 16, 1], DepthU: 8}
            - {ThreadTile: [6, 4], WorkGroup: [16, 16, 1], DepthU: 8}
      BenchmarkFinalParameters:
        - ProblemSizes:
