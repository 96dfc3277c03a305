
# AMD Radeon Instinct MI25 and Radeon RX Vega.
LibraryLogic:
  ScheduleName: vega10
  ArchitectureName: gfx900
