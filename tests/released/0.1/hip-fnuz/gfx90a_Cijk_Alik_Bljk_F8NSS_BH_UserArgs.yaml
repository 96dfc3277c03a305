- {MinimumRequiredVersion: 5.0.0, GemmtuneFormat: 1, GemmtuneDialect: lite5, GemmtuneArchitecture: gfx90a, GemmtuneUnits: 2, GemmtuneSpreads: [0.0000]}
- gfx90a
- gfx90a
- [Stand-in]
- OperationType: GEMM
  DataType: 11
  DestDataType: 0
  ComputeDataType: 0
  HighPrecisionAccumulate: true
  F32XdlMathOp: 0
  TransposeA: true
  TransposeB: false
  ComplexConjugateA: false
  ComplexConjugateB: false
  UseBeta: true
  Batched: true
  StridedBatched: true
  UseInitialStridesAB: false
  UseInitialStridesCD: false
  SetConstStrideA: []
  SetConstStrideB: []
  DataTypeA: 11
  DataTypeB: 11
  DataTypeE: 0
  UseE: false
  UseBias: 0
  BiasDataTypeList: []
  UseScaleAB: ""
  UseScaleCD: false
  UseScaleAlphaVec: 0
  Activation: false
  ActivationType: none
  ActivationComputeDataType: 0
  ActivationNoGuard: false
  OutputAmaxD: false
  SupportUserArgs: true
  TotalIndices: 4
  NumIndicesC: 3
  IndicesFree: [0, 1]
  IndicesBatch: [2]
  IndicesSummation: [3]
  IndexAssignmentsA: [3, 0, 2]
  IndexAssignmentsB: [3, 1, 2]
- - SolutionIndex: 0
    SolutionNameMin: Cijk_Alik_Bljk_F8NSS_BH_UserArgs_MT16x32x8_SN
    GemmtuneFamily: tiled
    KernelLanguage: Assembly
    CustomKernelName: ""
    DepthU: 8
    GlobalSplitUAlgorithm: MultipleBuffer
    ThreadTile: [2, 4]
    TransposeLDS: -1
    WavefrontSize: -1
    WorkGroup: [8, 8, 1]
    GemmtuneFingerprint: "4458de18a3986bda019f92ca20571d02"
    ProblemType: {OperationType: GEMM, DataType: 11, DestDataType: 0, ComputeDataType: 0, HighPrecisionAccumulate: true, F32XdlMathOp: 0, TransposeA: true, TransposeB: false, ComplexConjugateA: false, ComplexConjugateB: false, UseBeta: true, Batched: true, StridedBatched: true, UseInitialStridesAB: false, UseInitialStridesCD: false, SetConstStrideA: [], SetConstStrideB: [], DataTypeA: 11, DataTypeB: 11, DataTypeE: 0, UseE: false, UseBias: 0, BiasDataTypeList: [], UseScaleAB: "", UseScaleCD: false, UseScaleAlphaVec: 0, Activation: false, ActivationType: none, ActivationComputeDataType: 0, ActivationNoGuard: false, OutputAmaxD: false, SupportUserArgs: true, TotalIndices: 4, NumIndicesC: 3, IndicesFree: [0, 1], IndicesBatch: [2], IndicesSummation: [3], IndexAssignmentsA: [3, 0, 2], IndexAssignmentsB: [3, 1, 2]}
- [2, 3, 0, 1]
- - [[16, 32, 1, 32, 16, 16, 32, 32], [0, 0.008192]]
- null
- null
- DeviceEfficiency
- GridBased
