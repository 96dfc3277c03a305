#pragma once

#include <map>
#include <optional>
#include <set>

#include "compile/background_compiler.h"
#include "measure/worker_client.h"
#include "store/results.h"
#include "tune/kept/kept_kernels.h"
#include "tune/observer.h"
#include "tune/plan/candidates.h"
#include "tune/search/measurer.h"

namespace gemmtune {

// Compiles each source at most once in a run, even if it fails.
class CompiledSources {
 public:
  CompiledSources(WorkerClient& worker, Observer& observer)
      : worker_(worker), observer_(observer) {}

  void compile(std::set<std::string> sources);
  // Announces the sources that will be needed next, in order. They compile in the background while
  // a GPU times the first ones. For a CPU this waits, since compiling would disturb the timing.
  void expect(const std::vector<std::string>& sources);
  void withdraw(const std::vector<std::string>& sources) {
    if (background_) background_->withdraw(sources);
  }
  // Cancels the sources that have not started to compile, and waits for the others.
  void expectNoMore() { background_.reset(); }
  // The source must have been compiled.
  const CompiledKernel& kernelOf(const std::string& source) const { return compiled_.at(source); }
  // Returns the source's key in the kernel cache, without compiling it.
  const std::string& keyOf(const std::string& source);

 private:
  WorkerClient& worker_;
  Observer& observer_;
  CompiledKernels compiled_;
  std::map<std::string, std::string> keys_;
  std::optional<BackgroundCompiler> background_;
};

// Turns a problem's candidates into what a WorkerClient runs, compiling each only when it is
// needed.
class CandidateKernels {
 public:
  CandidateKernels(const std::vector<Solution>& candidates, const ProblemType& type,
                   CompiledSources& sources, Results& results, std::string setting);

  const std::string& setting() const { return setting_; }
  // Compiles the candidate if need be. The result's key is that of its measurements in the store.
  const Implementation& implementation(size_t id);
  // Finds the candidate of a stored measurement, if it still compiles to the same kernels.
  std::optional<size_t> find(const std::string& key);

  void compile(const CandidateIds& ids);
  void expect(const CandidateIds& ids) { sources_.expect(sourcesOf(ids)); }
  void withdraw(const CandidateIds& ids) { sources_.withdraw(sourcesOf(ids)); }
  // Compiles the candidate if need be, and returns the failure if there is one.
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
