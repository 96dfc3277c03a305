# For checking: runs every candidate on every size and times none. Alpha and beta are 2, so that
# a kernel which drops either is caught.
GlobalParameters:
  GemmtuneFormat: 1
  SyncsPerBenchmark: 0
  DataInitTypeAlpha: 2
  DataInitTypeBeta: 2
  MaxWorkspaceSize: 268435456  # 256 MiB

