find_package(Catch2 REQUIRED)
include(Catch)

function(gemmtune_test_sources variable)
  list(TRANSFORM ARGN APPEND /*.cpp)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${ARGN})
  set(${variable} ${sources} PARENT_SCOPE)
endfunction()

# What does the tests' arithmetic is optimised; the tests themselves only need to compile quickly.
gemmtune_test_sources(sources support simulator)
add_library(test_support OBJECT ${sources})
target_include_directories(test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(test_support PUBLIC gemmtune_tune)
# A fortified longjmp refuses to change stacks, which is how the simulator switches lanes.
target_compile_options(test_support PRIVATE -O1 -U_FORTIFY_SOURCE)

# The tests share one kernel cache, whose keys do not cover these files.
file(GLOB uncovered CONFIGURE_DEPENDS simulator/*.h hip_stand_in/*)
add_custom_command(OUTPUT test-cache.stamp DEPENDS ${uncovered}
  COMMAND ${CMAKE_COMMAND} -E rm -rf ${PROJECT_BINARY_DIR}/test-cache
  COMMAND ${CMAKE_COMMAND} -E touch test-cache.stamp)
add_custom_target(test_cache DEPENDS test-cache.stamp)
add_dependencies(test_support test_cache)

# The headers that every test program parses. ccache would need settings to go with them, so
# `make check` does without, and finds any include that is missing.
file(CONFIGURE OUTPUT test_headers.cpp CONTENT "")
add_library(test_headers OBJECT test_headers.cpp)
target_compile_options(test_headers PRIVATE -O0)
target_link_libraries(test_headers PRIVATE gemmtune_gemm Catch2::Catch2)
if(NOT CMAKE_CXX_COMPILER_LAUNCHER)
  target_precompile_headers(test_headers PRIVATE support/precompiled.h)
endif()

check_linker_flag(CXX -fuse-ld=lld GEMMTUNE_HAS_LLD)

# For a program whose own speed does not matter.
function(gemmtune_build_quickly target)
  target_compile_options(${target} PRIVATE -O0)
  target_link_options(${target} PRIVATE $<$<BOOL:${GEMMTUNE_HAS_LLD}>:-fuse-ld=lld>)
  if(NOT CMAKE_CXX_COMPILER_LAUNCHER)
    # The header is compiled for a library, and GCC uses it only with the same flag.
    set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE OFF)
    target_compile_options(${target} PRIVATE -fPIC)
    target_precompile_headers(${target} REUSE_FROM test_headers)
  endif()
endfunction()

# What `make check` builds.
add_custom_target(quick_tests)

# A test program. It runs from the repository's root, and finds the engine beside itself. The tests
# in the files that QUICK matches get the label quick, unless they are tagged [slow].
function(gemmtune_tests name)
  cmake_parse_arguments(PARSE_ARGV 1 "" "" "" "FOLDERS;LIBRARIES;QUICK")
  gemmtune_test_sources(sources ${_FOLDERS})
  add_executable(test_${name} ${sources})
  target_include_directories(test_${name} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  gemmtune_build_quickly(test_${name})
  target_link_libraries(test_${name} PRIVATE Catch2::Catch2WithMain ${_LIBRARIES})

  set(common TEST_PREFIX "${name}: " WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
    PROPERTIES SKIP_REGULAR_EXPRESSION "SKIPPED:" TIMEOUT 600)
  if(NOT _QUICK)
    catch_discover_tests(test_${name} ${common})
    return()
  endif()
  file(GLOB files CONFIGURE_DEPENDS ${_QUICK})
  list(TRANSFORM files REPLACE "^.*/(.*)[.]cpp$" "[#\\1]")
  list(JOIN files "~[slow]~[.]," quick)
  list(JOIN files "~" others)
  catch_discover_tests(test_${name} ${common} LABELS quick
    TEST_SPEC --filenames-as-tags "${quick}~[slow]~[.]")
  catch_discover_tests(test_${name} ${common}
    TEST_SPEC --filenames-as-tags "~${others}~[.],[slow]")
  add_dependencies(quick_tests test_${name})
endfunction()

# A test that the script `run` of the current folder makes. More arguments are its properties.
function(gemmtune_script_test test name)
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME folder)
  add_test(NAME "${folder}: ${name}"
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run ${PROJECT_BINARY_DIR} ${test})
  set_tests_properties("${folder}: ${name}" PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600 ${ARGN})
endfunction()

gemmtune_tests(formats FOLDERS formats LIBRARIES gemmtune_formats QUICK formats/*_test.cpp)

gemmtune_tests(kernels FOLDERS kernels LIBRARIES test_support)
add_dependencies(test_kernels gemmtune)
# Simulated kernels call the simulator in the program that loads them.
target_link_options(test_kernels PRIVATE "LINKER:--export-dynamic-symbol=gemmtune_simulate_*")

# AMD's kernels. The simulator compiles them with AddressSanitizer, which the program must bring.
gemmtune_tests(wavefronts FOLDERS wavefronts LIBRARIES test_support)
add_dependencies(test_wavefronts gemmtune)
target_link_options(test_wavefronts PRIVATE -fsanitize=address
  "LINKER:--export-dynamic-symbol=gemmtune_simulate_*"
  "LINKER:--export-dynamic-symbol=__asan_default_options")

# Other projects' programs judge what is made for AMD GPUs.
gemmtune_tests(judges FOLDERS emulator tensile LIBRARIES test_support)
add_dependencies(test_judges gemmtune)

gemmtune_tests(optimize FOLDERS optimize LIBRARIES test_support gemmtune_optimize
  QUICK optimize/*_test.cpp)
add_subdirectory(programs)

gemmtune_tests(engine FOLDERS base cli compile device measure released report select store tune
  LIBRARIES test_support
  QUICK base/*_test.cpp device/*_test.cpp released/*_test.cpp select/*_test.cpp store/*_test.cpp
    tune/*_test.cpp cli/import_test.cpp cli/logic_commands_test.cpp report/report_test.cpp)
add_dependencies(test_engine gemmtune)
if(GEMMTUNE_CUDA_HEADERS)
  add_subdirectory(cuda_stand_in)
endif()
if(GEMMTUNE_HIP_HEADERS)
  add_subdirectory(hip_stand_in)
endif()

add_executable(record_space recordings/record_space.cpp)
target_link_libraries(record_space PRIVATE gemmtune_tune)
gemmtune_build_quickly(record_space)

add_test(NAME "layout: each folder includes only what it may"
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/layout/run)
set_tests_properties("layout: each folder includes only what it may" PROPERTIES LABELS quick)

add_subdirectory(make)
foreach(folder IN ITEMS api blas docs gpu_shims install nightly page python)
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/CMakeLists.txt)
    add_subdirectory(${folder})
  endif()
endforeach()
