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
            - {WarpGroupTile: [64, 256], WarpGroups: [2, 1], WorkGroupMapping: 4, Cluster: [2, 1], DeferStores: 1}
            - {WarpGroupTile: [64, 256], WarpGroups: [2, 1], WorkGroupMapping: -8, DeferStores: 1}
            - {WarpGroupTile: [64, 256], WarpGroups: [2, 1], WorkGroupMapping: 4, DeferStores: 1}
            - {WarpGroupTile: [128, 128], WarpGroups: [2, 1], WorkGroupMapping: -8, Cluster: [1, 2], DeferStores: 1}
            - {WarpGroupTile: [128, 128], WarpGroups: [2, 1], WorkGroupMapping: 4, Cluster: [1, 2], DeferStores: 1}
            - {WarpGroupTile: [128, 128], WarpGroups: [2, 1], WorkGroupMapping: -8, DeferStores: 1}
            - {WarpGroupTile: [128, 128], WarpGroups: [2, 1], WorkGroupMapping: 4, DeferStores: 1}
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
            - {WarpGroupTile: [128, 160], WarpGroups: [2, 1], WorkGroupMapping: -8, DeferStores: 1}
            - {WarpGroupTile: [128, 160], WarpGroups: [2, 1], WorkGroupMapping: 4, DeferStores: 1}
            - {WarpGroupTile: [64, 224], WarpGroups: [2, 1], WorkGroupMapping: -8, Cluster: [2, 1], DeferStores: 1}
            - {WarpGroupTile: [64, 240], WarpGroups: [2, 1], WorkGroupMapping: -8, Cluster: [2, 1], DeferStores: 1}
            - {WarpGroupTile: [64, 208], WarpGroups: [2, 1], WorkGroupMapping: -8, Cluster: [2, 1], DeferStores: 1}
            - {WarpGroupTile: [192, 96], WarpGroups: [1, 2], WorkGroupMapping: -8, DeferStores: 1}
            - {WarpGroupTile: [192, 96], WarpGroups: [1, 2], WorkGroupMapping: 4, DeferStores: 1}
            # Hopper: smaller ones, for sizes that have few tiles or few rows.
            - {WarpGroupTile: [64, 128], WarpGroups: [2, 1]}
            - {WarpGroupTile: [64, 96], WarpGroups: [2, 1]}
            - {WarpGroupTile: [64, 192], WarpGroups: [2, 1], DeferStores: 1, EarlyPrefetch: 32}
            - {WarpGroupTile: [64, 48], WarpGroups: [2, 1], Cluster: [1, 2], EarlyPrefetch: 32}
            - {WarpGroupTile: [64, 48], WarpGroups: [2, 1], Cluster: [2, 2], EarlyPrefetch: 32}
            - {WarpGroupTile: [64, 64], WarpGroups: [2, 1], Cluster: [2, 1], EarlyPrefetch: 32}
            - {WarpGroupTile: [64, 64], WarpGroups: [2, 1], Cluster: [1, 2], EarlyPrefetch: 32}
            - {WarpGroupTile: [64, 96], WarpGroups: [2, 1], Cluster: [1, 2], EarlyPrefetch: 32}
            - {WarpGroupTile: [64, 96], WarpGroups: [2, 1], Cluster: [2, 2], EarlyPrefetch: 32}
            - {WarpGroupTile: [64, 112], WarpGroups: [2, 1], Cluster: [2, 1], EarlyPrefetch: 32}
            - {WarpGroupTile: [64, 128], WarpGroups: [2, 1], Cluster: [2, 1], EarlyPrefetch: 32}
            - {WarpGroupTile: [64, 96], MinWorkGroupsPerCU: 2, EarlyPrefetch: 64}
            - {WarpGroupTile: [64, 128], MinWorkGroupsPerCU: 2}
            - {WarpGroupTile: [64, 64], MinWorkGroupsPerCU: 2, EarlyPrefetch: 64}
            - {WarpGroupTile: [64, 128], MinWorkGroupsPerCU: 1, DepthU: 128, StaggerU: 32, StaggerUMapping: 1}
            - {WarpGroupTile: [64, 96], MinWorkGroupsPerCU: 1, DepthU: 128, StaggerU: 32, StaggerUMapping: 1}
            - {WarpGroupTile: [64, 80], MinWorkGroupsPerCU: 1, DepthU: 128, StaggerU: 32, StaggerUMapping: 1}
            - {WarpGroupTile: [64, 96], MinWorkGroupsPerCU: 2, DepthU: 64, StaggerU: 32, StaggerUMapping: 1}
            - {WarpGroupTile: [64, 80], MinWorkGroupsPerCU: 2, DepthU: 64, StaggerU: 32, StaggerUMapping: 1}
            - {WarpGroupTile: [64, 64], MinWorkGroupsPerCU: 2, DepthU: 128, StaggerU: 32, StaggerUMapping: 1}
            - {WarpGroupTile: [64, 96], WarpGroups: [2, 1], Cluster: [2, 1]}
            - {WarpGroupTile: [64, 48], WarpGroups: [2, 1], Cluster: [2, 1]}
            - {WarpGroupTile: [64, 96], DepthU: 128, Cluster: [2, 1]}
            # Hopper: rows that are not a multiple of 64, for an A that has K contiguous.
            - {WarpGroupTile: [160, 128], WarpGroups: [1, 2], PipelineStages: 4}
            - {WarpGroupTile: [176, 128], WarpGroups: [1, 2], Cluster: [2, 1]}
            - {WarpGroupTile: [144, 128], WarpGroups: [2, 1], Cluster: [1, 2]}
            - {WarpGroupTile: [112, 128], WarpGroups: [1, 2], Cluster: [2, 1]}
            - {WarpGroupTile: [112, 192], Cluster: [1, 2]}
            - {WarpGroupTile: [224, 64], WarpGroups: [1, 2], Cluster: [1, 2]}
            - {WarpGroupTile: [208, 64], WarpGroups: [1, 2], Cluster: [1, 2]}
            - {WarpGroupTile: [160, 64], WarpGroups: [1, 2]}
            - {WarpGroupTile: [144, 64], WarpGroups: [1, 2], Cluster: [1, 2]}
            - {WarpGroupTile: [96, 64], WarpGroups: [1, 2], Cluster: [1, 2]}
            - {WarpGroupTile: [80, 64], WarpGroups: [1, 3]}
            # Hopper: a split K, for the fewest tiles.
            - {WarpGroupTile: [64, 64], DepthU: 128, GlobalSplitU: -1, GlobalSplitUAlgorithm: Cluster, EarlyPrefetch: 32}
            - {WarpGroupTile: [64, 96], DepthU: 128, GlobalSplitU: -1, GlobalSplitUAlgorithm: Cluster, EarlyPrefetch: 32}
            - {WarpGroupTile: [64, 128], DepthU: 128, GlobalSplitU: -1, GlobalSplitUAlgorithm: Cluster, EarlyPrefetch: 32}
            - {WarpGroupTile: [64, 128], MinWorkGroupsPerCU: 2, GlobalSplitU: -2, GlobalSplitUAlgorithm: Cluster, SpreadGroups: 1, EarlyPrefetch: 32}
            - {WarpGroupTile: [64, 144], MinWorkGroupsPerCU: 2, DepthU: 64, GlobalSplitU: 2, GlobalSplitUAlgorithm: Cluster, SpreadGroups: 1, EarlyPrefetch: 64}
            # From sm_80: mma.sync.
            - {MatrixInstruction: [16, 16, 16, 1, 1, 4, 4, 2, 2], DepthU: 32, PipelineStages: 4, MinWorkGroupsPerCU: 2}
            - {MatrixInstruction: [16, 16, 16, 1, 1, 4, 4, 2, 2], DepthU: 32, PipelineStages: 3}
            - {MatrixInstruction: [16, 16, 16, 1, 1, 4, 4, 4, 2], DepthU: 64, PipelineStages: 3}
            - {MatrixInstruction: [16, 16, 16, 1, 1, 4, 4, 4, 2], DepthU: 32, PipelineStages: 3}
            - {MatrixInstruction: [16, 16, 16, 1, 1, 4, 4, 2, 4], DepthU: 32, PipelineStages: 3}
            - {MatrixInstruction: [16, 16, 16, 1, 1, 4, 2, 2, 2], DepthU: 32, PipelineStages: 4, MinWorkGroupsPerCU: 2}
      BenchmarkFinalParameters:
        - ProblemSizes:
