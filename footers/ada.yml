
# NVIDIA L4, L40 and GeForce RTX 40.
LibraryLogic:
  ScheduleName: ada
  ArchitectureName: sm_89
