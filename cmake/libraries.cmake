# The shared libraries that programs call. Each is a folder of src/runtime/, and exports only what
# its exports.map names.
get_target_property(runtime_sources gemmtune_runtime SOURCES)
set(core_sources ${runtime_sources})
list(FILTER runtime_sources EXCLUDE REGEX "/src/runtime/[^/]+/[^/]+$")
set_property(TARGET gemmtune_runtime PROPERTY SOURCES ${runtime_sources})

# What the C API and the shims are made of. Each shared library has a copy of its own.
foreach(folder api shim threads)
  set(sources ${core_sources})
  list(FILTER sources INCLUDE REGEX "/src/runtime/${folder}/[^/]+$")
  list(FILTER sources EXCLUDE REGEX "/api/functions.cpp$")
  add_library(gemmtune_${folder}_core STATIC ${sources})
endforeach()
target_link_libraries(gemmtune_api_core PUBLIC gemmtune_runtime)
target_link_libraries(gemmtune_shim_core PUBLIC gemmtune_api_core)
target_link_libraries(gemmtune_threads_core PUBLIC gemmtune_api_core)

# With these, the shared libraries need only the C library. Not every system has the C++ runtime as
# an archive.
add_library(gemmtune_standalone OBJECT runtime/standalone/standalone.cpp)
target_link_libraries(gemmtune_standalone PRIVATE fmt::fmt PkgConfig::xxhash)
target_compile_options(gemmtune_standalone PRIVATE -O2 -fno-semantic-interposition)
include(CheckLinkerFlag)
check_linker_flag(CXX "-static-libstdc++;-static-libgcc" GEMMTUNE_HAS_STATIC_RUNTIME)

function(gemmtune_shared_library target name folder)
  set(folder ${PROJECT_SOURCE_DIR}/src/runtime/${folder})
  add_library(${target} SHARED ${ARGN} $<TARGET_OBJECTS:gemmtune_standalone>)
  add_library(gemmtune::${name} ALIAS ${target})
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_link_options(${target} PRIVATE
    "LINKER:--version-script=${folder}/exports.map" "LINKER:--as-needed" "LINKER:--gc-sections")
  if(GEMMTUNE_HAS_STATIC_RUNTIME)
    target_link_options(${target} PRIVATE -static-libstdc++ -static-libgcc)
  endif()
  set_target_properties(${target} PROPERTIES
    EXPORT_NAME ${name}
    VERSION ${PROJECT_VERSION}
    SOVERSION 0  # only raised if a program that is already built would break
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
    BUILD_RPATH_USE_ORIGIN ON
    LINK_DEPENDS ${folder}/exports.map)
endfunction()

# Unlike the engine's code, these are on the path of a program's every call.
function(gemmtune_make_fast)
  if(NOT CMAKE_BUILD_TYPE AND GEMMTUNE_OPTIMISE)
    foreach(target ${ARGN})
      target_compile_options(${target} PRIVATE -O2 -fno-semantic-interposition)
    endforeach()
  endif()
endfunction()

# A library that stands in front of a vendor's.
function(gemmtune_shim target name folder)
  file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/runtime/${folder}/*.cpp)
  gemmtune_shared_library(${target} ${name} ${folder} ${sources})
  target_link_libraries(${target} PRIVATE gemmtune_shim_core)
  gemmtune_make_fast(${target})
  set_property(GLOBAL APPEND PROPERTY GEMMTUNE_SHIMS ${target})
endfunction()

include(GNUInstallDirs)
gemmtune_shared_library(gemmtune_runtime_library gemmtune api runtime/api/functions.cpp)
set_target_properties(gemmtune_runtime_library PROPERTIES OUTPUT_NAME gemmtune)
target_include_directories(gemmtune_runtime_library PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_definitions(gemmtune_runtime_library PRIVATE GEMMTUNE_VERSION="${PROJECT_VERSION}")
target_link_libraries(gemmtune_runtime_library PRIVATE gemmtune_threads_core)
gemmtune_make_fast(gemmtune_runtime_library gemmtune_api_core gemmtune_shim_core gemmtune_threads_core
  gemmtune_select)

gemmtune_shim(gemmtune_blas blas blas)
target_link_libraries(gemmtune_blas PRIVATE gemmtune_threads_core)

# The GPUs' shims link no vendor's library. What they share is not an archive, since nothing of
# theirs refers to its dlsym.
if(GEMMTUNE_CUDA_HEADERS OR GEMMTUNE_HIP_HEADERS)
  file(GLOB sources CONFIGURE_DEPENDS runtime/gpu_shim/*.cpp)
  add_library(gemmtune_gpu_shim OBJECT ${sources})
  target_link_libraries(gemmtune_gpu_shim PUBLIC gemmtune_shim_core)
  gemmtune_make_fast(gemmtune_gpu_shim)
  # Its last call must be a jump in every kind of build.
  set_source_files_properties(runtime/gpu_shim/dlsym.cpp PROPERTIES
    COMPILE_OPTIONS "-O2;-foptimize-sibling-calls;-fno-sanitize=all;-fno-lto"
    SKIP_UNITY_BUILD_INCLUSION ON)
endif()
if(GEMMTUNE_CUDA_HEADERS)
  gemmtune_shim(gemmtune_cublas cublas cublas)
  target_link_libraries(gemmtune_cublas PRIVATE gemmtune_gpu_shim)
  # Link-time optimisation loses the versions of its symbols.
  target_compile_options(gemmtune_cublas PRIVATE -fno-lto)
endif()
if(GEMMTUNE_HIP_HEADERS)
  gemmtune_shim(gemmtune_rocblas rocblas rocblas)
  target_link_libraries(gemmtune_rocblas PRIVATE gemmtune_gpu_shim)
endif()

if(PROJECT_IS_TOP_LEVEL)
  add_subdirectory(${PROJECT_SOURCE_DIR}/benchmarks ${PROJECT_BINARY_DIR}/benchmarks EXCLUDE_FROM_ALL)
endif()
