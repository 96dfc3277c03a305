    - # Both shapes of matrix instruction, with the operands in either order.
      ForkParameters:
        - DepthU: [128]
        - TransposeLDS: [1]
        - PrefetchGlobalRead: [2]
        - Groups:
          - - {MatrixInstruction: [16, 16, 128, 1, 1, 2, 1, 2, 2]}
            - {MatrixInstruction: [32, 32, 64, 1, 1, 1, 1, 2, 1], SourceSwap: 1, DirectToLdsB: 1}
      BenchmarkFinalParameters:
        - ProblemSizes:
          - Exact: [512, 256, 4, 1024]
          - Exact: [136, 35, 3, 328]
