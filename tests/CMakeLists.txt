find_package(Catch2 REQUIRED)
include(Catch)

# One test program per folder of src/.
function(gemmtune_tests folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  if(NOT sources)
    return()
  endif()
  add_executable(test_${folder} ${sources})
  target_include_directories(test_${folder} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_compile_options(test_${folder} PRIVATE -O0)
  target_link_libraries(test_${folder} PRIVATE Catch2::Catch2WithMain ${ARGN})
  catch_discover_tests(test_${folder} TEST_PREFIX "${folder}: "
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
    PROPERTIES SKIP_REGULAR_EXPRESSION "SKIPPED:")
endfunction()

gemmtune_tests(formats gemmtune_formats)
add_subdirectory(make)
