# For tuning: times D = A * B. With no DataInitType for A and B, they hold full-mantissa random
# values, which draw the power that real data does.
GlobalParameters:
  GemmtuneFormat: 1
  DataInitTypeAlpha: 1
  DataInitTypeBeta: 0
  MaxWorkspaceSize: 268435456  # 256 MiB
  CSVExportWinner: True

