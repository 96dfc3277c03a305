
# AMD Radeon Instinct MI50 and MI60, and Radeon VII.
LibraryLogic:
  ScheduleName: vega20
  ArchitectureName: gfx906
