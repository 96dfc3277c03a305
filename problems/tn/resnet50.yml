          # ResNet-50's 1x1 convolutions, weight gradients, one image at a time.
          # Source: the layers of ResNet-50 (He, Zhang, Ren and Sun, 2015),
          # as AMD's Tensile (github.com/ROCm/Tensile) lists them.
          - Exact: [64, 64, 1, 3136]
          - Exact: [64, 256, 1, 3136]
          - Exact: [128, 512, 1, 784]
          - Exact: [256, 64, 1, 3136]
          - Exact: [256, 1024, 1, 196]
          - Exact: [512, 128, 1, 784]
          - Exact: [512, 2048, 1, 49]
          - Exact: [1024, 256, 1, 196]
          - Exact: [2048, 512, 1, 49]
