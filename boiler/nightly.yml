# For unattended runs: the same product as header.yml, with more launches behind every figure.
GlobalParameters:
  GemmtuneFormat: 1
  DataInitTypeAlpha: 1
  DataInitTypeBeta: 0
  NumWarmups: 2
  SyncsPerBenchmark: 9
  MaxWorkspaceSize: 268435456  # 256 MiB
  CSVExportWinner: True
  CSVMergeSameProblemID: True

