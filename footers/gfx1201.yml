
# AMD Radeon RX 9070.
LibraryLogic:
  ScheduleName: gfx1201
  ArchitectureName: gfx1201
