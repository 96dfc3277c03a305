
# Asks for library logic, named after the device that it was measured on.
LibraryLogic:
