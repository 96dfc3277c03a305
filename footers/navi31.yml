
# AMD Radeon RX 7900 and Radeon PRO W7900.
LibraryLogic:
  ScheduleName: navi31
  ArchitectureName: gfx1100
