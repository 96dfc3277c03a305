    # NVIDIA, 16-bit floats, large sizes.
    - # Benchmark group
      BenchmarkCommonParameters:
        - WavefrontSize: [32]
        - TransposeLDS: [1]
        - RepackMisaligned: [1]
        - StaggerU: [0]
        - GlobalSplitUAlgorithm: [MultipleBuffer]
      ForkParameters:
        - Groups:
          -
            # Hopper: large tiles, some in clusters that share their loads.
            - {WarpGroupTile: [64, 256], WarpGroups: [2, 1], WorkGroupMapping: -8, Cluster: [2, 1], DeferStores: 1}
            # Hopper: smaller ones, for sizes that have few tiles or few rows.
            - {WarpGroupTile: [64, 128], WarpGroups: [2, 1]}
            - {WarpGroupTile: [64, 128], MinWorkGroupsPerCU: 1, DepthU: 128, StaggerU: 32, StaggerUMapping: 1}
            # From sm_80: mma.sync.
            - {MatrixInstruction: [16, 16, 16, 1, 1, 4, 4, 2, 2], DepthU: 32, PipelineStages: 4, MinWorkGroupsPerCU: 2}
            - {MatrixInstruction: [16, 16, 16, 1, 1, 4, 4, 2, 2], DepthU: 32, PipelineStages: 3}
      BenchmarkFinalParameters:
        - ProblemSizes:
