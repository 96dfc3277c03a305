#include "tune/sweep/candidate_kernels.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/hash.h"
#include "gemm/encoding.h"

namespace gemmtune {

void CompiledSources::compile(std::set<std::string> sources) {
  std::erase_if(sources, [&](const std::string& source) { return compiled_.contains(source); });
  if (sources.empty()) return;
  if (background_ && !background_->await(sources)) background_.reset();
  const bool isFirst = compiled_.empty();
  TimeLeft timeLeft;
  compiled_.merge(worker_.cache().compile(sources, [&](size_t done, size_t missing) {
    if (!isFirst) return;
    if (done == 0) timeLeft = TimeLeft(static_cast<double>(missing));
    timeLeft.advance(done == 0 ? 0 : 1);
    observer_.compiling(done, missing, timeLeft.seconds());
    if (done == missing) observer_.finished(fmt::format("compiled {} kernels", missing));
  }));
}

void CompiledSources::expect(const std::vector<std::string>& sources) {
  if (worker_.device().backend == Backend::Cpu || compiled_.empty()) {
    return compile({sources.begin(), sources.end()});
  }
  std::vector<std::string> missing;
  std::ranges::copy_if(sources, std::back_inserter(missing),
                       [&](const std::string& source) { return !compiled_.contains(source); });
  if (!background_) background_.emplace(worker_.cache());
  background_->add(missing);
}

const std::string& CompiledSources::keyOf(const std::string& source) {
  const auto [entry, isNew] = keys_.try_emplace(source);
  if (isNew) entry->second = worker_.cache().keyOf(source);
  return entry->second;
}

CandidateKernels::CandidateKernels(const std::vector<Solution>& candidates, const ProblemType& type,
                                   CompiledSources& sources, Results& results, std::string setting)
    : candidates_(candidates),
      type_(type),
      sources_(sources),
      results_(results),
      setting_(std::move(setting)) {}

std::string CandidateKernels::sourceOf(const Recipe& recipe) {
  std::string identity = encode(recipe);
  for (const Pass& pass : recipe.passes) identity += sources_.keyOf(pass.kernel);
  return hashOf(identity);
}

const KeptFingerprints& CandidateKernels::kept() {
  if (!kept_) kept_ = keptFingerprints(results_.file().parent_path());
  return *kept_;
}

// Says whether the family has winners from release 0.1, and all of them still compile to their kept
// binaries.
bool CandidateKernels::winnersAreUnchanged(const std::string& family) {
  const auto [entry, isNew] = unchangedFamilies_.try_emplace(family, false);
  if (!isNew) return entry->second;
  bool anyTakenOver = false;
  for (const auto& [recipe, fingerprints] : kept()) {
    const auto winner = std::ranges::find(candidates_, decode<Recipe>(recipe), &Solution::recipe);
    if (winner == candidates_.end() || winner->family != family) continue;
    const std::string& key = implementation(winner - candidates_.begin()).key;
    if (!results_.unboundKeysOf(winner->recipe).empty()) return false;
    anyTakenOver |= std::ranges::any_of(fingerprints, [&](const std::string& fingerprint) {
      return key != fingerprint && results_.keyOfFingerprint(fingerprint) == key;
    });
  }
  return entry->second = anyTakenOver;
}

// Returns the key of the candidate's measurements, which is normally its fingerprint.
//
// Release 0.1 keyed them by a hash of the source, headers and compiler, and kept only the winners'
// binaries. A winner that still compiles to those inherits all its measurements. Another candidate
// inherits its times if that hash, or its family's winners, are unchanged. It never inherits a
// check, since nothing shows which binary was checked.
std::string CandidateKernels::keyOf(const Solution& candidate, const Binaries& binaries) {
  if (auto known = results_.keyOfFingerprint(binaries.fingerprint)) return std::move(*known);
  const std::vector<std::string> unbound = results_.unboundKeysOf(candidate.recipe);
  if (unbound.empty()) return binaries.fingerprint;

  const auto own = kept().find(encode(candidate.recipe));
  const bool wasKept = own != kept().end();
  if (wasKept && !own->second.contains(binaries.fingerprint)) return binaries.fingerprint;
  const bool wasOnlyOneKept = wasKept && own->second.size() == 1;
  const bool sameSource = std::ranges::count(unbound, binaries.source) > 0;
  const bool takesOver =
      sameSource || (unbound.size() == 1 &&
                     (wasOnlyOneKept || (!wasKept && winnersAreUnchanged(candidate.family))));
  if (!takesOver) return binaries.fingerprint;
  const std::string& key = sameSource ? binaries.source : unbound.front();
  if (!wasOnlyOneKept) results_.forgetVerdicts(key);
  return key;
}

const Implementation& CandidateKernels::implementation(size_t id) {
  if (const auto known = implementations_.find(id); known != implementations_.end())
    return known->second;
  compile({id});
  const Solution& candidate = candidates_[id];
  CompiledKernels kernels;
  for (const Pass& pass : candidate.recipe.passes) {
    kernels.emplace(pass.kernel, sources_.kernelOf(pass.kernel));
  }
  Implementation made = implementationOf(candidate.recipe, kernels);
  made.key = sourceOf(candidate.recipe);
  if (std::ranges::none_of(kernels, [](const auto& one) { return bool(one.second.failure); })) {
    const Binaries binaries{made.key, fingerprintOf(made)};
    made.key = keyOf(candidate, binaries);
    results_.bind(made.key, binaries);
  }
  results_.addRecipe(made.key, candidate);
  byKey_[made.key] = id;
  return implementations_[id] = std::move(made);
}

std::optional<size_t> CandidateKernels::find(const std::string& key) {
  const auto [entry, isNew] = byKey_.try_emplace(key);
  if (!isNew) return entry->second;
  const auto same = std::ranges::find(candidates_, results_.recipeOf(key), &Solution::recipe);
  if (same == candidates_.end()) return std::nullopt;
  if (sourceOf(same->recipe) == results_.sourceOf(key) ||
      (results_.unboundKeysOf(same->recipe) == std::vector{key} &&
       winnersAreUnchanged(same->family))) {
    entry->second = same - candidates_.begin();
  }
  return entry->second;
}

std::vector<std::string> CandidateKernels::sourcesOf(const CandidateIds& ids) const {
  std::vector<std::string> sources;
  for (const size_t id : ids) {
    for (const Pass& pass : candidates_[id].recipe.passes) sources.push_back(pass.kernel);
  }
  return sources;
}

void CandidateKernels::compile(const CandidateIds& ids) {
  const std::vector<std::string> sources = sourcesOf(ids);
  sources_.compile({sources.begin(), sources.end()});
}

std::optional<Measurement> CandidateKernels::whyNotCompiled(size_t id) {
  compile({id});
  for (const Pass& pass : candidates_[id].recipe.passes) {
    const auto& failure = sources_.kernelOf(pass.kernel).failure;
    if (!failure) continue;
    Measurement outcome{Status::NotCompiled, *failure};
    const std::string anySize = results_.addCase({.type = type_});
    results_.add({{{setting_, implementation(id).key, anySize, "compile"}, outcome}});
    return outcome;
  }
  return std::nullopt;
}

}  // namespace gemmtune
