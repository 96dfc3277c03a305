    # NVIDIA, 8-bit floats, small sizes and those with few columns.
    - # Benchmark group
      BenchmarkCommonParameters:
        - TransposeLDS: [1]
        - StaggerU: [0]
        - EarlyPrefetch: [32]
        - GlobalSplitUAlgorithm: [MultipleBuffer]
      ForkParameters:
        - Groups:
          -
            # Hopper: a tile of 64 rows per workgroup, with deep slices.
            - {WarpGroupTile: [64, 16], MinWorkGroupsPerCU: 1, DepthU: 256}
            - {WarpGroupTile: [64, 64], MinWorkGroupsPerCU: 1, DepthU: 256}
            # Hopper: a split K, for sizes that have few tiles.
            - {WarpGroupTile: [64, 16], MinWorkGroupsPerCU: 2, DepthU: 256, GlobalSplitU: 4, GlobalSplitUAlgorithm: Cluster}
            - {WarpGroupTile: [64, 16], MinWorkGroupsPerCU: 2, DepthU: 256, GlobalSplitU: -1, EarlyPrefetch: 0}
            - {WarpGroupTile: [64, 64], MinWorkGroupsPerCU: 2, DepthU: 256, GlobalSplitU: 4, GlobalSplitUAlgorithm: Cluster}
            # Other GPUs.
            - {ThreadTile: [4, 4], WorkGroup: [16, 4, 2], DepthU: 32, MinWorkGroupsPerCU: 2, GlobalSplitU: -1}
      BenchmarkFinalParameters:
        - ProblemSizes:
