# Compiles each library or program of src/ and tests/ as one unit, which takes the compiler and
# clang-tidy a fraction of the time. So a name in an anonymous namespace must be unique in its
# folder. With a CMAKE_BUILD_TYPE, each file is compiled by itself, which suits editing.
if(CMAKE_BUILD_TYPE)
  return()
endif()

set(folders src)
if(GEMMTUNE_TESTS)
  list(APPEND folders tests tests/api tests/gpu_shims tests/nightly)
endif()
foreach(folder IN LISTS folders)
  get_directory_property(targets DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
  set_target_properties(${targets} PROPERTIES
    UNITY_BUILD ON
    UNITY_BUILD_BATCH_SIZE 0
    UNITY_BUILD_CODE_BEFORE_INCLUDE "// NOLINTNEXTLINE(bugprone-suspicious-include)"
    # A library need not wait for those that it uses.
    OPTIMIZE_DEPENDENCIES ON)
  # GCC takes every included file for a header.
  set_property(TARGET ${targets} APPEND PROPERTY
    COMPILE_OPTIONS $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
endforeach()

# These stay apart: the generated files are only text, and the others use the names of a sibling.
set_source_files_properties(src/kernels/sm90/hopper_family.cpp src/measure/rocm_peer.cpp
  ${PROJECT_BINARY_DIR}/src/embeddedHeaders.cpp ${PROJECT_BINARY_DIR}/src/embeddedSpaces.cpp
  DIRECTORY ${folders} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
