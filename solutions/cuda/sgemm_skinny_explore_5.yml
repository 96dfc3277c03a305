    # NVIDIA, sizes with few columns. Splitting K is what fills the GPU.
    - # Benchmark group
      BenchmarkCommonParameters:
        - StaggerU: [0]
        - GlobalSplitUAlgorithm: [MultipleBuffer]
      ForkParameters:
        - PipelineStages: [3]
        - TransposeLDS: [0, 1]
        - GlobalSplitU: [1, 2, 3, 4, 6, 8, 12, 16, 66]
        - Groups:
          -
            # 8 columns.
            - {ThreadTile: [4, 8], WorkGroup: [32, 1, 4], DepthU: 32, MinWorkGroupsPerCU: 4}
            # 16 columns.
            - {ThreadTile: [4, 8], WorkGroup: [16, 2, 4], DepthU: 32, MinWorkGroupsPerCU: 4}
            - {ThreadTile: [4, 8], WorkGroup: [16, 2, 4], DepthU: 32, MinWorkGroupsPerCU: 2}
            - {ThreadTile: [4, 8], WorkGroup: [32, 2, 2], DepthU: 32, MinWorkGroupsPerCU: 4}
            - {ThreadTile: [8, 8], WorkGroup: [16, 2, 4], DepthU: 32, MinWorkGroupsPerCU: 3}
            - {ThreadTile: [4, 8], WorkGroup: [8, 2, 8], DepthU: 64, MinWorkGroupsPerCU: 4}
            - {ThreadTile: [4, 4], WorkGroup: [8, 4, 4], DepthU: 64, MinWorkGroupsPerCU: 4}
            # 32 columns.
            - {ThreadTile: [8, 8], WorkGroup: [8, 4, 4], DepthU: 32, MinWorkGroupsPerCU: 3}
            - {ThreadTile: [8, 8], WorkGroup: [16, 4, 2], DepthU: 32, MinWorkGroupsPerCU: 3}
            - {ThreadTile: [4, 8], WorkGroup: [8, 4, 4], DepthU: 32, MinWorkGroupsPerCU: 4}
            - {ThreadTile: [8, 8], WorkGroup: [4, 4, 8], DepthU: 64, MinWorkGroupsPerCU: 3}
            # 64 or more.
            - {ThreadTile: [8, 8], WorkGroup: [16, 8, 1], DepthU: 16, MinWorkGroupsPerCU: 3}
            - {ThreadTile: [8, 8], WorkGroup: [8, 8, 2], DepthU: 32, MinWorkGroupsPerCU: 3}
            - {ThreadTile: [8, 8], WorkGroup: [8, 8, 4], DepthU: 32, MinWorkGroupsPerCU: 1}
            - {ThreadTile: [8, 8], WorkGroup: [16, 8, 2], DepthU: 32, MinWorkGroupsPerCU: 1}
      BenchmarkFinalParameters:
        - ProblemSizes:
