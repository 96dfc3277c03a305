
# AMD Instinct MI300A, MI300X and MI325X.
LibraryLogic:
  ScheduleName: aquavanjaram
  ArchitectureName: gfx942
