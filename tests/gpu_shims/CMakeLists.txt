# A shim comes first among a test's libraries, which has the effect of preloading it.
function(gemmtune_gpu_shim_tests name)
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*_test.cpp ${name}/fixture*.cpp)
  add_executable(test_${name} ${sources})
  gemmtune_build_quickly(test_${name})
  target_link_options(test_${name} PRIVATE LINKER:--no-as-needed)
  target_link_libraries(test_${name} PRIVATE ${ARGN} Catch2::Catch2WithMain test_support)
  add_test(NAME "gpu shims: ${name}, against the stand-ins" COMMAND test_${name})
endfunction()

# The calls are made through NVIDIA's own headers, of CUDA 12.9 or later.
if(TARGET gemmtune_cublas AND EXISTS ${GEMMTUNE_CUDA_HEADERS}/cublasLt.h)
  file(STRINGS ${GEMMTUNE_CUDA_HEADERS}/cublasLt.h recent REGEX "SCALE_OUTER_VEC_32F")
endif()
if(recent)
  # With ROCm's shim in front, every dlsym goes through both.
  gemmtune_gpu_shim_tests(cublas $<TARGET_NAME_IF_EXISTS:gemmtune_rocblas> gemmtune_cublas
    stand_in_cublas13 stand_in_cublasLt13 stand_in_torch stand_in_cuda)
  add_library(cublas_plug_in MODULE cublas/plug_in.cpp)
  target_link_libraries(cublas_plug_in PRIVATE stand_in_cublas12)
  set_target_properties(cublas_plug_in PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/stand-in/cublas)
  add_dependencies(test_cublas cublas_plug_in stand_in_cublasLt12)

  add_test(NAME "gpu shims: cublas, with TF32 forbidden" COMMAND test_cublas "[tf32]")
  set_tests_properties("gpu shims: cublas, with TF32 forbidden" PROPERTIES
    ENVIRONMENT NVIDIA_TF32_OVERRIDE=0)
  find_file(GEMMTUNE_REAL_CUBLASLT NAMES libcublasLt.so.13 libcublasLt.so.12 NO_DEFAULT_PATH
    PATHS ${GEMMTUNE_CUDA_HEADERS}/.. PATH_SUFFIXES lib64 lib)
  if(GEMMTUNE_REAL_CUBLASLT)
    add_test(NAME "gpu shims: cublas, with cuBLASLt's real descriptors" COMMAND test_cublas "[lt]")
    set_tests_properties("gpu shims: cublas, with cuBLASLt's real descriptors" PROPERTIES
      ENVIRONMENT STAND_IN_REAL_LT=${GEMMTUNE_REAL_CUBLASLT})
  endif()
else()
  add_test(NAME "gpu shims: cublas"
    COMMAND ${CMAKE_COMMAND} -E echo "SKIPPED: this build found no headers of cuBLAS 12.9 or later")
  set_tests_properties("gpu shims: cublas" PROPERTIES SKIP_REGULAR_EXPRESSION "SKIPPED:")
endif()

if(TARGET gemmtune_rocblas)
  gemmtune_gpu_shim_tests(rocblas gemmtune_rocblas)
  add_dependencies(test_rocblas gemmtune stand_in_7)
  target_compile_definitions(test_rocblas PRIVATE
    ROCM_PROGRAM="${CMAKE_CURRENT_SOURCE_DIR}/rocblas/program.py")
endif()
