          # ResNet-50's 1x1 convolutions, forward, for 64 and 128 images.
          # Source: the layers of ResNet-50 (He, Zhang, Ren and Sun, 2015),
          # as AMD's Tensile (github.com/ROCm/Tensile) lists them.
          - Exact: [784, 128, 64, 512]
          - Exact: [784, 128, 128, 512]
          - Exact: [784, 512, 64, 128]
          - Exact: [784, 512, 128, 128]
          - Exact: [3136, 64, 64, 64]
          - Exact: [3136, 64, 64, 256]
          - Exact: [3136, 64, 128, 64]
          - Exact: [3136, 64, 128, 256]
          - Exact: [3136, 256, 64, 64]
          - Exact: [3136, 256, 128, 64]
          - Exact: [3136, 512, 1, 2048]
          - Exact: [3136, 2048, 1, 512]
          - Exact: [12544, 256, 1, 1024]
          - Exact: [12544, 1024, 1, 256]
