    # NVIDIA, sizes with few columns. Splitting K is what fills the GPU.
    - # Benchmark group
      BenchmarkCommonParameters:
        - StaggerU: [0]
        - GlobalSplitUAlgorithm: [MultipleBuffer]
      ForkParameters:
        - PipelineStages: [3]
        - GlobalSplitU: [1, 4, 16]
        - Groups:
          -
            # 16 columns.
            - {ThreadTile: [4, 8], WorkGroup: [16, 2, 4], DepthU: 32, MinWorkGroupsPerCU: 4}
            - {ThreadTile: [4, 8], WorkGroup: [16, 2, 4], DepthU: 32, MinWorkGroupsPerCU: 2}
            # 32 columns.
            - {ThreadTile: [8, 8], WorkGroup: [8, 4, 4], DepthU: 32, MinWorkGroupsPerCU: 3}
            # 64 or more.
            - {ThreadTile: [8, 8], WorkGroup: [16, 8, 1], DepthU: 16, MinWorkGroupsPerCU: 3}
      BenchmarkFinalParameters:
        - ProblemSizes:
