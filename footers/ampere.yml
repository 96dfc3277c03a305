
# NVIDIA A100 and A30.
LibraryLogic:
  ScheduleName: ampere
  ArchitectureName: sm_80
