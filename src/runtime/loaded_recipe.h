#pragma once

#include <memory>
#include <string>
#include <vector>

#include "device/device.h"
#include "gemm/call.h"
#include "gemm/recipe.h"

namespace gemmtune {

// Something that serves calls: a recipe, or a vendor's library.
class Gemm {
 public:
  virtual ~Gemm() = default;
  // It can depend on how the call's pointers are aligned.
  virtual int64_t workspaceBytes(const Call& call) const = 0;
  // On a GPU this only queues the work on the call's stream.
  virtual void run(const Call& call) const = 0;
};

// The one way that a recipe is launched, by the tuner and by programs alike.
class LoadedRecipe : public Gemm {
 public:
  // `binaries` has the compiled kernel of each pass. Throws Error if the device lacks instructions
  // that the kernels use.
  LoadedRecipe(Device& device, Recipe recipe, const std::vector<std::string>& binaries);

  int64_t workspaceBytes(const Call& call) const override;
  // Throws Error if the call breaks a precondition or brings too little workspace.
  void run(const Call& call) const override;

 private:
  Recipe recipe_;
  int units_;
  std::vector<std::unique_ptr<LoadedKernel>> kernels_;
};

}  // namespace gemmtune
