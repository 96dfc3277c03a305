#pragma once

#include <gemmtune/gemmtune.h>

#include <filesystem>
#include <memory>

#include "runtime/loaded_recipe.h"

namespace gemmtune::test {

using LibraryHandle = std::shared_ptr<gemmtune_library>;

// Throws Error with the API's message.
LibraryHandle openLibrary(const std::filesystem::path& file, gemmtune_options options = {});

// A call as a program would describe it. In row-major order that is the product of B and A.
gemmtune_call publicCall(const ProblemType& type, const Call& call,
                         gemmtune_order order = GEMMTUNE_COLUMN_MAJOR);

// Serves calls through the C API, so that whatever checks or times a Gemm can do so for that.
class ApiGemm : public Gemm {
 public:
  ApiGemm(LibraryHandle library, const ProblemType& type,
          gemmtune_order order = GEMMTUNE_COLUMN_MAJOR)
      : library_(std::move(library)), type_(type), order_(order) {}

  gemmtune_choice choose(const Call& call, size_t workspaceBytes = SIZE_MAX) const;
  int64_t workspaceBytes(const Call& call) const override;
  void run(const Call& call) const override;

 private:
  LibraryHandle library_;
  ProblemType type_;
  gemmtune_order order_;
};

}  // namespace gemmtune::test
