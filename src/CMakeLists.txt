# One library per folder. tests/layout checks the includes against the same list.
function(gemmtune_folder name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.cpp)
  add_library(gemmtune_${name} STATIC ${sources})
  target_include_directories(gemmtune_${name} PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(gemmtune_${name} PUBLIC ${ARGN})
endfunction()

gemmtune_folder(base fmt::fmt PkgConfig::xxhash Threads::Threads ${CMAKE_DL_LIBS})
gemmtune_folder(gemm gemmtune_base nlohmann_json::nlohmann_json)
gemmtune_folder(kernels gemmtune_gemm)
gemmtune_folder(formats gemmtune_kernels PkgConfig::yaml_cpp)
