// gemmtune.h for C++11 and later: a library closes itself, and failures throw.
#ifndef GEMMTUNE_GEMMTUNE_HPP
#define GEMMTUNE_GEMMTUNE_HPP

#include <gemmtune/gemmtune.h>

#include <complex>
#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string>

namespace gemmtune {
inline namespace api {

class Error : public std::runtime_error {
 public:
  Error(gemmtune_status status, const char* message)
      : std::runtime_error(message), status_(status) {}

  gemmtune_status status() const noexcept { return status_; }

 private:
  gemmtune_status status_;
};

struct Call : gemmtune_call {
  Call() : gemmtune_call(gemmtune_default_call()) {}
};

struct Options : gemmtune_options {
  Options() : gemmtune_options() { struct_size = sizeof(gemmtune_options); }
};

constexpr gemmtune_type typeOf(const float*) { return GEMMTUNE_F32; }
constexpr gemmtune_type typeOf(const double*) { return GEMMTUNE_F64; }
constexpr gemmtune_type typeOf(const std::complex<float>*) { return GEMMTUNE_COMPLEX_F32; }
constexpr gemmtune_type typeOf(const std::complex<double>*) { return GEMMTUNE_COMPLEX_F64; }
constexpr gemmtune_type typeOf(const std::int8_t*) { return GEMMTUNE_I8; }
constexpr gemmtune_type typeOf(const std::int32_t*) { return GEMMTUNE_I32; }

// This exists for the element types that C++ has.
template <typename Element>
gemmtune_matrix matrix(const Element* data, std::int64_t ld, gemmtune_op op = GEMMTUNE_AS_IS,
                       std::int64_t batchStride = 0) {
  return {data, typeOf(data), op, ld, batchStride, 1};
}

// Threads may share a Library.
class Library {
 public:
  explicit Library(const std::string& path, const Options& options = Options()) {
    gemmtune_library* opened = nullptr;
    require(gemmtune_open(path.c_str(), &options, &opened));
    handle_.reset(opened);
  }

  gemmtune_library* handle() const noexcept { return handle_.get(); }
  std::string device() const { return gemmtune_device(handle()); }

  std::size_t workspaceBytes(const gemmtune_call& call) const {
    std::size_t bytes = 0;
    require(gemmtune_workspace_bytes(handle(), &call, &bytes));
    return bytes;
  }

  gemmtune_choice choose(const gemmtune_call& call, std::size_t bytes = SIZE_MAX) const {
    gemmtune_choice choice = gemmtune_choice();
    choice.struct_size = sizeof choice;
    require(gemmtune_choose(handle(), &call, bytes, &choice));
    return choice;
  }

  void gemm(const gemmtune_call& call, void* workspace, std::size_t bytes,
            void* stream = nullptr) const {
    require(gemmtune_gemm(handle(), &call, workspace, bytes, stream));
  }

  std::size_t groupedWorkspaceBytes(const gemmtune_call* calls, std::size_t count) const {
    std::size_t bytes = 0;
    require(gemmtune_grouped_workspace_bytes(handle(), calls, count, &bytes));
    return bytes;
  }

  void groupedGemm(const gemmtune_call* calls, std::size_t count, void* workspace,
                   std::size_t bytes, void* stream = nullptr) const {
    require(gemmtune_grouped_gemm(handle(), calls, count, workspace, bytes, stream));
  }

 private:
  struct Close {
    void operator()(gemmtune_library* library) const { gemmtune_close(library); }
  };

  static void require(gemmtune_status status) {
    if (status != GEMMTUNE_OK) throw Error(status, gemmtune_last_error());
  }

  std::unique_ptr<gemmtune_library, Close> handle_;
};

}  // namespace api
}  // namespace gemmtune

#endif
