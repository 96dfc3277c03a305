    # NVIDIA, 16-bit floats, small sizes and those with few columns.
    - # Benchmark group
      BenchmarkCommonParameters:
        - WavefrontSize: [32]
        - TransposeLDS: [1]
        - RepackMisaligned: [1]
        - StaggerU: [0]
        - EarlyPrefetch: [32]
        - GlobalSplitUAlgorithm: [MultipleBuffer]
      ForkParameters:
        - Groups:
          -
            # Hopper: a tile of 64 rows per workgroup, with deep slices.
            - {WarpGroupTile: [64, 16], MinWorkGroupsPerCU: 1, DepthU: 128}
            - {WarpGroupTile: [64, 16], MinWorkGroupsPerCU: 2, DepthU: 128}
            - {WarpGroupTile: [64, 32], MinWorkGroupsPerCU: 1, DepthU: 128}
            - {WarpGroupTile: [64, 32], MinWorkGroupsPerCU: 2, DepthU: 128}
            - {WarpGroupTile: [64, 64], MinWorkGroupsPerCU: 1, DepthU: 128}
            - {WarpGroupTile: [64, 64], MinWorkGroupsPerCU: 2, DepthU: 128}
            - {WarpGroupTile: [64, 128], MinWorkGroupsPerCU: 1, DepthU: 128}
            - {WarpGroupTile: [64, 128], WarpGroups: [2, 1]}
            # Hopper: a split K, for sizes that have few tiles.
            - {WarpGroupTile: [64, 16], MinWorkGroupsPerCU: 2, DepthU: 128, GlobalSplitU: 2, GlobalSplitUAlgorithm: Cluster}
            - {WarpGroupTile: [64, 16], MinWorkGroupsPerCU: 2, DepthU: 128, GlobalSplitU: 4, GlobalSplitUAlgorithm: Cluster}
            - {WarpGroupTile: [64, 16], MinWorkGroupsPerCU: 2, DepthU: 128, GlobalSplitU: 8, GlobalSplitUAlgorithm: Cluster}
            - {WarpGroupTile: [64, 16], MinWorkGroupsPerCU: 2, DepthU: 128, GlobalSplitU: -1, EarlyPrefetch: 0}
            - {WarpGroupTile: [64, 32], MinWorkGroupsPerCU: 2, DepthU: 128, GlobalSplitU: 2, GlobalSplitUAlgorithm: Cluster}
            - {WarpGroupTile: [64, 32], MinWorkGroupsPerCU: 2, DepthU: 128, GlobalSplitU: 4, GlobalSplitUAlgorithm: Cluster}
            - {WarpGroupTile: [64, 32], MinWorkGroupsPerCU: 2, DepthU: 128, GlobalSplitU: 8, GlobalSplitUAlgorithm: Cluster}
            - {WarpGroupTile: [64, 64], MinWorkGroupsPerCU: 2, DepthU: 128, GlobalSplitU: 2, GlobalSplitUAlgorithm: Cluster}
            - {WarpGroupTile: [64, 64], MinWorkGroupsPerCU: 2, DepthU: 128, GlobalSplitU: 4, GlobalSplitUAlgorithm: Cluster}
            - {WarpGroupTile: [64, 64], MinWorkGroupsPerCU: 2, DepthU: 128, GlobalSplitU: 8, GlobalSplitUAlgorithm: Cluster}
            # From sm_80: mma.sync.
            - {MatrixInstruction: [16, 16, 16, 1, 1, 1, 1, 4, 1], DepthU: 64, PipelineStages: 4, GlobalSplitU: -1}
            - {MatrixInstruction: [16, 16, 16, 1, 1, 1, 2, 4, 1], DepthU: 64, PipelineStages: 4, GlobalSplitU: -1}
      BenchmarkFinalParameters:
        - ProblemSizes:
