
# AMD Instinct MI100.
LibraryLogic:
  ScheduleName: arcturus
  ArchitectureName: gfx908
