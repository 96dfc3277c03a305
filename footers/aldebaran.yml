
# AMD Instinct MI210, MI250 and MI250X.
LibraryLogic:
  ScheduleName: aldebaran
  ArchitectureName: gfx90a
