
# AMD Radeon RX 6800 and 6900, and Radeon PRO W6800.
LibraryLogic:
  ScheduleName: navi21
  ArchitectureName: gfx1030
