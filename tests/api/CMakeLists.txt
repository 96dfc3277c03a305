file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(test_api ${sources} ../kernels/hard_samples.cpp ../kernels/streams.cpp)
gemmtune_build_quickly(test_api)
target_link_libraries(test_api PRIVATE Catch2::Catch2WithMain test_support gemmtune::gemmtune)
target_link_options(test_api PRIVATE "LINKER:--export-dynamic-symbol=gemmtune_simulate_*")
set_target_properties(test_api PROPERTIES BUILD_RPATH_USE_ORIGIN ON)
add_dependencies(test_api gemmtune)
if(TARGET stand_in_7)
  add_dependencies(test_api stand_in_7)
endif()

# A process per group, whose tests share their compiled kernels. A skip is reported for its group,
# so the tests that may be skipped have groups of their own.
function(gemmtune_api_tests name filter)
  add_test(NAME "api: ${name}" COMMAND test_api ${filter} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties("api: ${name}" PROPERTIES TIMEOUT 600 ${ARGN})
endfunction()

gemmtune_api_tests("calls, refusals and packing" "~[gpu]~[hip]")
gemmtune_api_tests("on HIP" "[hip]" SKIP_REGULAR_EXPRESSION "SKIPPED:")
gemmtune_api_tests("on CUDA" "[gpu]" SKIP_REGULAR_EXPRESSION "SKIPPED:")
