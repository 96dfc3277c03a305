          # DeepBench's 4 NT training GEMMs with N below 700.
          # Source: Baidu Research's DeepBench (github.com/baidu-research/DeepBench).
          - Exact: [512, 16, 1, 512]
          - Exact: [1024, 16, 1, 512]
          - Exact: [512, 32, 1, 512]
          - Exact: [1024, 32, 1, 512]
