# A pretend NVIDIA driver and toolkit in build/stand-in/cuda, for LD_LIBRARY_PATH and CUDA_HOME.
function(gemmtune_cuda_stand_in target name major)
  add_library(${target} SHARED ${ARGN})
  target_include_directories(${target} PRIVATE .. ${PROJECT_SOURCE_DIR}/src)
  target_compile_options(${target} PRIVATE -O0)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} SUFFIX .so.${major}
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/stand-in/cuda/lib)
endfunction()

gemmtune_cuda_stand_in(stand_in_cuda cuda 1 cuda.cpp)
gemmtune_cuda_stand_in(stand_in_nvrtc nvrtc 12 nvrtc.cpp)
add_dependencies(test_engine stand_in_cuda stand_in_nvrtc)

# As in the real ones, each symbol's version is the library's name. They lie apart from the others,
# so that no peer takes them for the toolkit's.
foreach(name cublas cublasLt)
  add_library(stand_in_${name} OBJECT ${name}.cpp)
  target_include_directories(stand_in_${name} PRIVATE .. ${PROJECT_SOURCE_DIR}/src)
  target_compile_options(stand_in_${name} PRIVATE -O0)
  foreach(major 12 13)
    set(target stand_in_${name}${major})
    set(versions ${CMAKE_CURRENT_BINARY_DIR}/${target}.map)
    file(CONFIGURE OUTPUT ${versions} CONTENT "lib${name}.so.${major} { global: cublas*; local: *; };\n")
    gemmtune_cuda_stand_in(${target} ${name} ${major} $<TARGET_OBJECTS:stand_in_${name}>)
    target_link_libraries(${target} PRIVATE stand_in_cuda ${CMAKE_DL_LIBS})
    target_link_options(${target} PRIVATE LINKER:--version-script=${versions})
    set_target_properties(${target} PROPERTIES
      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/stand-in/cublas)
  endforeach()
endforeach()

gemmtune_cuda_stand_in(stand_in_torch torch_cuda 0 torch.cpp)
set_target_properties(stand_in_torch PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/stand-in/cublas)
