# One library per folder. tests/layout checks the includes against the same list.
function(gemmtune_folder name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.cpp)
  add_library(gemmtune_${name} STATIC ${sources})
  target_include_directories(gemmtune_${name} PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(gemmtune_${name} PUBLIC ${ARGN})
endfunction()

gemmtune_folder(base fmt::fmt PkgConfig::xxhash Threads::Threads ${CMAKE_DL_LIBS})
gemmtune_folder(gemm gemmtune_base nlohmann_json::nlohmann_json)
target_include_directories(gemmtune_gemm PUBLIC ${PROJECT_SOURCE_DIR}/include)
gemmtune_folder(select gemmtune_gemm)
# Its loops must be vectorised in every kind of build.
set_source_files_properties(select/gaussian_process.cpp PROPERTIES
  COMPILE_OPTIONS -O3 SKIP_UNITY_BUILD_INCLUSION ON)
gemmtune_folder(device gemmtune_gemm gemmtune_cuda_headers)
gemmtune_folder(runtime gemmtune_select gemmtune_device)
gemmtune_use_hip_headers(device/hip_device.cpp)
include(${PROJECT_SOURCE_DIR}/cmake/libraries.cmake)
if(NOT GEMMTUNE_TUNER)
  return()
endif()

gemmtune_folder(kernels gemmtune_gemm)
gemmtune_folder(formats gemmtune_kernels PkgConfig::yaml_cpp)
gemmtune_folder(compile gemmtune_gemm gemmtune_cuda_headers)
gemmtune_folder(store gemmtune_gemm SQLite::SQLite3)
gemmtune_folder(measure gemmtune_shim_core gemmtune_kernels gemmtune_compile)
gemmtune_folder(report gemmtune_formats gemmtune_store)
gemmtune_folder(tune gemmtune_report gemmtune_measure)
# The guided search's arithmetic competes with measuring for the budget.
file(GLOB arithmetic tune/search/guided_search.cpp tune/search/surrogate.cpp)
add_library(gemmtune_search OBJECT ${arithmetic})
target_compile_options(gemmtune_search PRIVATE -O3)
target_link_libraries(gemmtune_search PRIVATE gemmtune_report gemmtune_measure)
get_target_property(sources gemmtune_tune SOURCES)
list(REMOVE_ITEM sources ${arithmetic})
set_property(TARGET gemmtune_tune PROPERTY SOURCES ${sources} $<TARGET_OBJECTS:gemmtune_search>)
gemmtune_folder(nightly gemmtune_tune)
gemmtune_folder(optimize gemmtune_tune)

# Files that the program needs wherever it runs go into it as text.
function(gemmtune_embed folder function header root)
  list(TRANSFORM ARGN PREPEND ${root}/)
  file(GLOB paths CONFIGURE_DEPENDS ${ARGN})
  file(GLOB names RELATIVE ${root} ${ARGN})
  add_custom_command(OUTPUT ${function}.cpp
    COMMAND ${CMAKE_COMMAND} -DROOT=${root} "-DFILES=${names}" -DHEADER=${folder}/${header}
            -DFUNCTION=${function} -DOUTPUT=${function}.cpp -P ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
    DEPENDS ${paths} ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
    VERBATIM)
  target_sources(gemmtune_${folder} PRIVATE ${function}.cpp)
endfunction()

gemmtune_embed(compile embeddedHeaders headers.h ${CMAKE_CURRENT_SOURCE_DIR}
  kernels/*/*.cuh kernels/*/*.hpp measure/source/*.h gemm/kernel_arguments.h gemm/fill.h)
gemmtune_embed(tune embeddedSpaces plan/spaces.h ${PROJECT_SOURCE_DIR}/solutions
  */*gemm_large_*.yml */*gemm_skinny_*.yml)

file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.cpp)
add_executable(gemmtune ${cli_sources})
target_compile_definitions(gemmtune PRIVATE GEMMTUNE_VERSION="${PROJECT_VERSION}")
target_link_libraries(gemmtune PRIVATE gemmtune_nightly gemmtune_optimize CLI11::CLI11)
# Every command includes CLI11, which is too slow to compile more than once.
set_target_properties(gemmtune PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
add_executable(gemmtune::tuner ALIAS gemmtune)

# Where `gemmtune init` finds the Makefile and the fragments, once installed and before.
file(RELATIVE_PATH data ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_DATADIR}/gemmtune)
file(RELATIVE_PATH checkout ${PROJECT_BINARY_DIR} ${PROJECT_SOURCE_DIR})
target_compile_definitions(gemmtune PRIVATE
  GEMMTUNE_INSTALLED_DATA="${data}" GEMMTUNE_CHECKOUT="${checkout}")

# Where `gemmtune run` finds the shims once installed. Before that they are beside the program.
file(RELATIVE_PATH libraries ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
target_compile_definitions(gemmtune_optimize PRIVATE
  GEMMTUNE_INSTALLED_LIBRARIES="${libraries}" GEMMTUNE_VERSION="${PROJECT_VERSION}")
get_property(shims GLOBAL PROPERTY GEMMTUNE_SHIMS)
add_dependencies(gemmtune ${shims})
