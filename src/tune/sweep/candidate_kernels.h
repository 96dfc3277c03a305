#pragma once

#include <map>
#include <optional>
#include <set>

#include "compile/background_compiler.h"
#include "measure/worker_client.h"
#include "store/results.h"
#include "tune/observer.h"
#include "tune/output/kept_kernels.h"
#include "tune/plan/candidates.h"
#include "tune/search/measurer.h"

namespace gemmtune {

// Compiles each source once in a run, also one that fails.
class CompiledSources {
 public:
  CompiledSources(WorkerClient& worker, Observer& observer)
      : worker_(worker), observer_(observer) {}

  void compile(std::set<std::string> sources);
  // Says which sources will be asked for next, in order. A GPU can time the first ones while the
  // others compile, so this does not wait for them. For a CPU it does.
  void expect(const std::vector<std::string>& sources);
  void withdraw(const std::vector<std::string>& sources) {
    if (background_) background_->withdraw(sources);
  }
  // Waits only for those that are already compiling.
  void expectNoMore() { background_.reset(); }
  // It must have been compiled.
  const CompiledKernel& kernelOf(const std::string& source) const { return compiled_.at(source); }
  // Whether or not it has been compiled.
  const std::string& keyOf(const std::string& source);

 private:
  WorkerClient& worker_;
  Observer& observer_;
  CompiledKernels compiled_;
  std::map<std::string, std::string> keys_;
  std::optional<BackgroundCompiler> background_;
};

// A problem's candidates as a WorkerClient takes them. Nothing is done for one until it is asked
// for.
class CandidateKernels {
 public:
  CandidateKernels(const std::vector<Solution>& candidates, const ProblemType& type,
                   CompiledSources& sources, Results& results, std::string setting);

  const std::string& setting() const { return setting_; }
  // Compiles it if need be. Its key is that of its measurements in the store.
  const Implementation& implementation(size_t id);
  // The candidate that a stored measurement is of, if it still compiles to the same kernels.
  std::optional<size_t> find(const std::string& key);

  void compile(const CandidateIds& ids);
  void expect(const CandidateIds& ids) { sources_.expect(sourcesOf(ids)); }
  void withdraw(const CandidateIds& ids) { sources_.withdraw(sourcesOf(ids)); }
  // Compiles it if need be.
  std::optional<Measurement> whyNotCompiled(size_t id);

 private:
  std::vector<std::string> sourcesOf(const CandidateIds& ids) const;
  std::string sourceOf(const Recipe& recipe);
  std::string keyOf(const Solution& candidate, const Binaries& binaries);
  const KeptFingerprints& kept();
  bool winnersAreUnchanged(const std::string& family);

  const std::vector<Solution>& candidates_;
  ProblemType type_;
  CompiledSources& sources_;
  Results& results_;
  std::string setting_;
  std::map<size_t, Implementation> implementations_;
  std::map<std::string, std::optional<size_t>> byKey_;
  std::optional<KeptFingerprints> kept_;
  std::map<std::string, bool> unchangedFamilies_;
};

}  // namespace gemmtune
