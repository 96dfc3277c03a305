
# NVIDIA B200.
LibraryLogic:
  ScheduleName: blackwell
  ArchitectureName: sm_100
