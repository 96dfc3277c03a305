// Vendor libraries, as baselines. No solution ever calls one.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/shared_library.h"
#include "gemm/case.h"
#include "gemm/device_info.h"
#include "gemm/features.h"
#include "runtime/loaded_recipe.h"

namespace gemmtune {

// A CPU library's algorithm. For a type with a prepacked A, it gets the library's own packed form
// of A if it has one, and otherwise A as it lies.
class CpuAlgorithm : public Gemm {
 public:
  int64_t workspaceBytes(const Call& /*call*/) const override { return 0; }
  // Both functions take a call whose A is not packed.
  virtual int64_t packedBytes(const Call& /*call*/) const { return 0; }
  virtual void pack(const Call& /*call*/, void* /*packed*/) const {}
};

// An algorithm that writes its result to memory of its own. A copy to D would count against it, so
// one is made only for a check.
class AllocatingAlgorithm : public Gemm {
 public:
  // Copies the result of the last run, which must have finished.
  virtual void copyResultTo(const Call& call) const = 0;
};

class Peer {
 public:
  virtual ~Peer() = default;
  // The name includes the version.
  virtual std::string name() const = 0;
  // If this is false, algorithmsFor() is not called, since it would take the case for a dense one.
  virtual bool knowsFeaturesOf(const ProblemType& type) const { return !hasFeatures(type); }
  // Returns the library's ways of computing a case, its own first choice first. Returns none if it
  // has no way.
  virtual std::vector<std::unique_ptr<Gemm>> algorithmsFor(const Case& subject) = 0;
};

// BLAS only conjugates an operand that it also transposes.
inline bool conjugatesAlone(const ProblemType& type) {
  return isComplex(type.compute) &&
         ((type.a.conjugated && !type.a.transposed) || (type.b.conjugated && !type.b.transposed));
}

// Opens oneDNN or any CBLAS library, on `threads` threads.
std::unique_ptr<Peer> openCpuPeer(const std::string& library, int threads);

// Returns null if the library is not oneDNN. Throws Error for a version that cannot be used.
std::unique_ptr<Peer> oneDnnIn(const SharedLibrary& library);

// Returns the variables that are set here and could hold a CPU's peer below its speed. A peer does
// not see them.
std::vector<std::string> variablesHiddenFromPeers(const Target& cpu);

// An empty `library` is the CUDA toolkit's.
std::unique_ptr<Peer> openCublasLt(const std::string& library);

// Opens hipBLASLt or rocBLAS. An empty `library` uses hipBLASLt where it computes the case, and
// otherwise rocBLAS.
std::unique_ptr<Peer> openRocmPeer(const std::string& library, const Device& device);

}  // namespace gemmtune
