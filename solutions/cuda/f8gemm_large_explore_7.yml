    # NVIDIA, 8-bit floats, large sizes.
    - # Benchmark group
      BenchmarkCommonParameters:
        - TransposeLDS: [1]
        - StaggerU: [0]
        - GlobalSplitUAlgorithm: [MultipleBuffer]
      ForkParameters:
        - Groups:
          -
            # Hopper: large tiles, some in clusters that share their loads.
            - {WarpGroupTile: [128, 128], WarpGroups: [1, 2], WorkGroupMapping: -8, Cluster: [2, 1]}
            - {WarpGroupTile: [128, 128], WarpGroups: [1, 2], WorkGroupMapping: 4, Cluster: [2, 1]}
            - {WarpGroupTile: [128, 128], WarpGroups: [1, 2], WorkGroupMapping: -8}
            - {WarpGroupTile: [128, 128], WarpGroups: [1, 2], WorkGroupMapping: 4}
            - {WarpGroupTile: [128, 128], WarpGroups: [1, 2], WorkGroupMapping: -4, Cluster: [2, 1]}
            - {WarpGroupTile: [128, 128], WarpGroups: [1, 2], WorkGroupMapping: -16, Cluster: [2, 1]}
            - {WarpGroupTile: [128, 128], WarpGroups: [1, 2], WorkGroupMapping: 8, Cluster: [2, 1]}
            - {WarpGroupTile: [128, 128], WarpGroups: [2, 1], WorkGroupMapping: -8, Cluster: [1, 2]}
            - {WarpGroupTile: [128, 128], WarpGroups: [2, 1], WorkGroupMapping: 4, Cluster: [1, 2]}
            - {WarpGroupTile: [128, 128], WarpGroups: [2, 1], WorkGroupMapping: -8}
            - {WarpGroupTile: [128, 128], WarpGroups: [2, 1], WorkGroupMapping: 4}
            - {WarpGroupTile: [128, 128], WarpGroups: [2, 1], WorkGroupMapping: -4, Cluster: [1, 2]}
            - {WarpGroupTile: [128, 128], WarpGroups: [2, 1], WorkGroupMapping: -16, Cluster: [1, 2]}
            - {WarpGroupTile: [128, 128], WarpGroups: [2, 1], WorkGroupMapping: 8, Cluster: [1, 2]}
            - {WarpGroupTile: [64, 192], WarpGroups: [2, 1], WorkGroupMapping: -8}
            - {WarpGroupTile: [64, 192], WarpGroups: [2, 1], WorkGroupMapping: 4}
            - {WarpGroupTile: [64, 192], WarpGroups: [2, 1], WorkGroupMapping: -8, Cluster: [2, 1]}
            - {WarpGroupTile: [64, 192], WarpGroups: [2, 1], WorkGroupMapping: 4, Cluster: [2, 1]}
            - {WarpGroupTile: [64, 192], WarpGroups: [2, 1], WorkGroupMapping: -4, Cluster: [1, 1]}
            - {WarpGroupTile: [64, 192], WarpGroups: [2, 1], WorkGroupMapping: -16, Cluster: [1, 1]}
            - {WarpGroupTile: [64, 192], WarpGroups: [2, 1], WorkGroupMapping: 8, Cluster: [1, 1]}
            - {WarpGroupTile: [64, 128], WarpGroups: [3, 1], WorkGroupMapping: -8}
            - {WarpGroupTile: [64, 128], WarpGroups: [3, 1], WorkGroupMapping: 4}
            - {WarpGroupTile: [64, 128], WarpGroups: [3, 1], WorkGroupMapping: -8, Cluster: [1, 2]}
            - {WarpGroupTile: [64, 128], WarpGroups: [3, 1], WorkGroupMapping: 4, Cluster: [1, 2]}
            - {WarpGroupTile: [64, 128], WarpGroups: [3, 1], WorkGroupMapping: -4, Cluster: [1, 1]}
            - {WarpGroupTile: [64, 128], WarpGroups: [3, 1], WorkGroupMapping: -16, Cluster: [1, 1]}
            - {WarpGroupTile: [64, 128], WarpGroups: [3, 1], WorkGroupMapping: 8, Cluster: [1, 1]}
            - {WarpGroupTile: [128, 112], WarpGroups: [2, 1], WorkGroupMapping: -8}
            - {WarpGroupTile: [64, 160], WarpGroups: [2, 1], WorkGroupMapping: -8}
            - {WarpGroupTile: [64, 160], WarpGroups: [2, 1], WorkGroupMapping: -8, Cluster: [2, 1]}
            # Hopper: smaller ones, for sizes that have few tiles or few rows.
            - {WarpGroupTile: [64, 128], WarpGroups: [2, 1]}
            - {WarpGroupTile: [64, 96], WarpGroups: [2, 1]}
            - {WarpGroupTile: [64, 64], WarpGroups: [2, 1], Cluster: [1, 2], EarlyPrefetch: 32}
            - {WarpGroupTile: [64, 128], WarpGroups: [2, 1], Cluster: [2, 1], EarlyPrefetch: 32}
            - {WarpGroupTile: [64, 96], MinWorkGroupsPerCU: 2, EarlyPrefetch: 64}
            - {WarpGroupTile: [64, 128], MinWorkGroupsPerCU: 2}
            - {WarpGroupTile: [64, 64], MinWorkGroupsPerCU: 2, EarlyPrefetch: 64}
            - {WarpGroupTile: [64, 128], MinWorkGroupsPerCU: 1, DepthU: 256, StaggerU: 32, StaggerUMapping: 1}
            - {WarpGroupTile: [64, 96], MinWorkGroupsPerCU: 1, DepthU: 256, StaggerU: 32, StaggerUMapping: 1}
            - {WarpGroupTile: [64, 80], MinWorkGroupsPerCU: 1, DepthU: 256, StaggerU: 32, StaggerUMapping: 1}
            - {WarpGroupTile: [64, 96], MinWorkGroupsPerCU: 2, DepthU: 128, StaggerU: 32, StaggerUMapping: 1}
            - {WarpGroupTile: [64, 80], MinWorkGroupsPerCU: 2, DepthU: 128, StaggerU: 32, StaggerUMapping: 1}
            - {WarpGroupTile: [64, 64], MinWorkGroupsPerCU: 2, DepthU: 256, StaggerU: 32, StaggerUMapping: 1}
            - {WarpGroupTile: [64, 48], MinWorkGroupsPerCU: 2, DepthU: 256, StaggerU: 32, StaggerUMapping: 1}
            - {WarpGroupTile: [64, 112], WarpGroups: [3, 1]}
            - {WarpGroupTile: [64, 160], WarpGroups: [2, 1], Cluster: [1, 2]}
            # Hopper: rows that are not a multiple of 64, for an A that has K contiguous.
            - {WarpGroupTile: [144, 64], WarpGroups: [1, 2], Cluster: [1, 2]}
            - {WarpGroupTile: [112, 128], WarpGroups: [1, 2]}
            - {WarpGroupTile: [96, 64], WarpGroups: [1, 3]}
            # Hopper: a split K, for the fewest tiles.
            - {WarpGroupTile: [64, 64], DepthU: 256, GlobalSplitU: -1, GlobalSplitUAlgorithm: Cluster, EarlyPrefetch: 32}
            - {WarpGroupTile: [64, 128], DepthU: 256, GlobalSplitU: -1, GlobalSplitUAlgorithm: Cluster, EarlyPrefetch: 32}
            # Other GPUs.
            - {ThreadTile: [8, 8], WorkGroup: [16, 16, 1], DepthU: 16, MinWorkGroupsPerCU: 1}
            - {ThreadTile: [4, 8], WorkGroup: [16, 16, 1], DepthU: 16, MinWorkGroupsPerCU: 2}
      BenchmarkFinalParameters:
        - ProblemSizes:
