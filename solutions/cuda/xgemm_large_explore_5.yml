    # NVIDIA, TF32, large sizes.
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
            - {WarpGroupTile: [64, 256], WarpGroups: [2, 1], WorkGroupMapping: -8, Cluster: [2, 1]}
            - {WarpGroupTile: [64, 256], WarpGroups: [2, 1], WorkGroupMapping: 4, Cluster: [2, 1]}
            - {WarpGroupTile: [64, 256], WarpGroups: [2, 1], WorkGroupMapping: -8}
            - {WarpGroupTile: [64, 256], WarpGroups: [2, 1], WorkGroupMapping: 4}
            - {WarpGroupTile: [128, 128], WarpGroups: [2, 1], WorkGroupMapping: -8, Cluster: [1, 2]}
            - {WarpGroupTile: [128, 128], WarpGroups: [2, 1], WorkGroupMapping: 4, Cluster: [1, 2]}
            - {WarpGroupTile: [128, 128], WarpGroups: [2, 1], WorkGroupMapping: -8}
            - {WarpGroupTile: [128, 128], WarpGroups: [2, 1], WorkGroupMapping: 4}
            - {WarpGroupTile: [128, 192], WarpGroups: [2, 1], WorkGroupMapping: -8}
            - {WarpGroupTile: [128, 192], WarpGroups: [2, 1], WorkGroupMapping: 4}
            - {WarpGroupTile: [128, 192], WarpGroups: [2, 1], WorkGroupMapping: -8, Cluster: [2, 1]}
            - {WarpGroupTile: [128, 192], WarpGroups: [2, 1], WorkGroupMapping: 4, Cluster: [2, 1]}
            - {WarpGroupTile: [128, 192], WarpGroups: [2, 1], WorkGroupMapping: -8, Cluster: [1, 2]}
            - {WarpGroupTile: [128, 192], WarpGroups: [2, 1], WorkGroupMapping: 4, Cluster: [1, 2]}
            - {WarpGroupTile: [64, 192], WarpGroups: [3, 1], WorkGroupMapping: -8}
            - {WarpGroupTile: [64, 192], WarpGroups: [3, 1], WorkGroupMapping: 4}
            - {WarpGroupTile: [64, 192], WarpGroups: [3, 1], WorkGroupMapping: -8, Cluster: [2, 1]}
            - {WarpGroupTile: [64, 192], WarpGroups: [3, 1], WorkGroupMapping: 4, Cluster: [2, 1]}
            - {WarpGroupTile: [128, 160], WarpGroups: [2, 1], WorkGroupMapping: -8}
            - {WarpGroupTile: [128, 160], WarpGroups: [2, 1], WorkGroupMapping: 4}
            - {WarpGroupTile: [64, 224], WarpGroups: [2, 1], WorkGroupMapping: -8, Cluster: [2, 1]}
            # Hopper: smaller ones, for sizes that have few tiles or few rows.
            - {WarpGroupTile: [64, 128], WarpGroups: [2, 1]}
            - {WarpGroupTile: [64, 96], WarpGroups: [2, 1]}
            - {WarpGroupTile: [64, 192], WarpGroups: [2, 1], EarlyPrefetch: 32}
            - {WarpGroupTile: [64, 64], WarpGroups: [2, 1], Cluster: [1, 2], EarlyPrefetch: 32}
            - {WarpGroupTile: [64, 128], WarpGroups: [2, 1], Cluster: [2, 1], EarlyPrefetch: 32}
            - {WarpGroupTile: [64, 96], MinWorkGroupsPerCU: 2, EarlyPrefetch: 64}
            - {WarpGroupTile: [64, 128], MinWorkGroupsPerCU: 2}
            - {WarpGroupTile: [64, 64], MinWorkGroupsPerCU: 2, EarlyPrefetch: 64}
            - {WarpGroupTile: [64, 128], MinWorkGroupsPerCU: 1, DepthU: 64, StaggerU: 32, StaggerUMapping: 1}
            - {WarpGroupTile: [64, 96], MinWorkGroupsPerCU: 1, DepthU: 64, StaggerU: 32, StaggerUMapping: 1}
            - {WarpGroupTile: [64, 80], MinWorkGroupsPerCU: 1, DepthU: 64, StaggerU: 32, StaggerUMapping: 1}
            - {WarpGroupTile: [64, 96], MinWorkGroupsPerCU: 2, DepthU: 32, StaggerU: 32, StaggerUMapping: 1}
            - {WarpGroupTile: [64, 80], MinWorkGroupsPerCU: 2, DepthU: 32, StaggerU: 32, StaggerUMapping: 1}
            - {WarpGroupTile: [64, 64], MinWorkGroupsPerCU: 2, DepthU: 64, StaggerU: 32, StaggerUMapping: 1}
            - {WarpGroupTile: [64, 96], WarpGroups: [2, 1], Cluster: [2, 1]}
            - {WarpGroupTile: [64, 48], WarpGroups: [2, 1], Cluster: [2, 1]}
            - {WarpGroupTile: [64, 96], DepthU: 64, Cluster: [2, 1]}
            # Hopper: rows that are not a multiple of 64, for an A that has K contiguous.
            - {WarpGroupTile: [160, 128], WarpGroups: [1, 2], PipelineStages: 4}
            - {WarpGroupTile: [224, 64], WarpGroups: [1, 2], Cluster: [1, 2]}
            - {WarpGroupTile: [144, 64], WarpGroups: [1, 2], Cluster: [1, 2]}
            - {WarpGroupTile: [96, 64], WarpGroups: [1, 2], Cluster: [1, 2]}
            # Hopper: a split K, for the fewest tiles.
            - {WarpGroupTile: [64, 64], DepthU: 64, GlobalSplitU: -1, GlobalSplitUAlgorithm: Cluster, EarlyPrefetch: 32}
            - {WarpGroupTile: [64, 128], DepthU: 64, GlobalSplitU: -1, GlobalSplitUAlgorithm: Cluster, EarlyPrefetch: 32}
            # From sm_80: mma.sync.
            - {MatrixInstruction: [16, 16, 16, 1, 1, 4, 4, 2, 2], DepthU: 16, PipelineStages: 4, MinWorkGroupsPerCU: 2}
            - {MatrixInstruction: [16, 16, 16, 1, 1, 4, 4, 2, 2], DepthU: 16, PipelineStages: 3}
            - {MatrixInstruction: [16, 16, 16, 1, 1, 4, 4, 4, 2], DepthU: 32, PipelineStages: 3}
            - {MatrixInstruction: [16, 16, 16, 1, 1, 4, 4, 4, 2], DepthU: 16, PipelineStages: 3}
            - {MatrixInstruction: [16, 16, 16, 1, 1, 4, 4, 2, 4], DepthU: 16, PipelineStages: 3}
            - {MatrixInstruction: [16, 16, 16, 1, 1, 4, 2, 2, 2], DepthU: 16, PipelineStages: 4, MinWorkGroupsPerCU: 2}
      BenchmarkFinalParameters:
        - ProblemSizes:
