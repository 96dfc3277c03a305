
# NVIDIA H100 and H200.
LibraryLogic:
  ScheduleName: hopper
  ArchitectureName: sm_90
