#pragma once

#include <map>
#include <optional>
#include <string>

#include "measure/arena.h"
#include "measure/operands.h"
#include "measure/prepacked_copies.h"
#include "measure/verifier.h"
#include "runtime/loaded_recipe.h"

namespace gemmtune {

// Bump this when a change to checking or timing makes stored measurements incomparable.
inline constexpr int kMethodVersion = 1;

// How much a sample may cost.
enum class SampleKind {
  Rough,    // a long first launch serves as the sample
  Careful,  // always after a warm-up
  Brief,    // rough, and of fewer launches on a GPU
};

// Checks and times GEMMs on one device, keeping operands and recordings between calls. It knows
// GEMMs by address: call forget() before destroying one.
class Bench {
 public:
  Bench(Device& device, std::string_view probeBinary);

  // Returns what is wrong with the result, if anything.
  std::optional<std::string> check(const Gemm& gemm, const Case& subject, CheckInputs inputs);
  // Checks every edge case, with both integer and random inputs.
  std::optional<std::string> checkEdges(const Gemm& gemm, const Recipe& recipe,
                                        const ProblemType& type);
  // Reports where a batch-invariant GEMM's bits depend on N or differ from the reference's, if they
  // do.
  std::optional<std::string> checkBits(const Gemm& gemm, const Gemm& reference,
                                       const Case& subject);
  // Returns microseconds per launch.
  double sample(const Gemm& gemm, const Case& subject, const TimingDemands& demands,
                SampleKind kind);

  void forget();

 private:
  struct Recording {
    Replay replay;
    int64_t launches;
    bool betweenKernels;
  };

  std::optional<std::string> checkAsGiven(const Gemm& gemm, const Case& checked);
  void load(const Case& subject, Operands::Rotation rotation);
  int64_t reserveWorkspace(const Gemm& gemm);
  Replay record(const Gemm& gemm, int64_t launches, bool betweenKernels);
  double timeOfSpacers(int64_t launches);
  double sampleShortGraph(const Gemm& gemm, int64_t launches);
  double timePerLaunch(const Recording& recording);
  double launchOnce(const Gemm& gemm);
  int64_t launchesPerSample(double microseconds, const TimingDemands& demands) const;
  void noteLaunchBy(const Gemm& gemm);

  Device& device_;
  Probes probes_;
  Operands operands_{device_, probes_};
  PrepackedCopies prepacked_{device_};
  Verifier verifier_{device_, probes_};
  Arena workspace_{device_};
  Arena evicting_{device_};

  Shape shape_;
  std::string loadedCase_;  // empty if the operands cannot be used again
  bool rotating_ = false;
  int64_t turn_ = 0;
  // These record whether D was written since loading, and by which GEMM if only one did.
  bool written_ = false;
  const Gemm* onlyWriter_ = nullptr;
  // This holds each GEMM's microseconds per launch at this shape. A GEMM with an entry is warmed
  // up.
  std::map<const Gemm*, double> launchTimes_;
  std::map<const Gemm*, Recording> recordings_;
  std::map<int64_t, double> spacerTimes_;  // by the launches that they stand around
};

}  // namespace gemmtune
