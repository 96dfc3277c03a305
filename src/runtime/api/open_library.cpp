#include "runtime/api/open_library.h"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "device/forks.h"
#include "runtime/api/refusal.h"
#include "select/launch_plan.h"

namespace gemmtune {
namespace {

constexpr size_t kMostTypesNamed = 12;

LibraryFile readOrRefuse(const std::string& path) {
  try {
    return LibraryFile(path);
  } catch (const NewerFile& error) {
    throw Refusal(GEMMTUNE_TOO_NEW, "{}", error.what());
  } catch (const InputError& error) {
    throw Refusal(GEMMTUNE_BAD_FILE, "{}", error.what());
  }
}

std::unique_ptr<Context> contextFor(const LibraryFile& file, const std::string& path,
                                    const OpenOptions& options) {
  try {
    const Backend backend = Target::named(file.architecture()).backend;
    const auto& named = options.device;
    if (named && named->backend != backend) throw Error("it cannot run on {}", named->text());
    return findContext(backend, named ? std::optional(named->index) : std::nullopt,
                       options.threads);
  } catch (const Error& error) {
    throw Refusal(GEMMTUNE_WRONG_DEVICE, "{} is for {}: {}", path, file.architecture(),
                  error.what());
  }
}

std::string whyUnverified(const std::string& path) {
  return fmt::format(
      "only unverified kernels could serve this call; run `gemmtune library --verify {}` on this "
      "device",
      path);
}

int64_t misalignment(const void* pointer) {
  return reinterpret_cast<uintptr_t>(pointer) % kAlignedBytes != 0 ? 1 : 0;
}

}  // namespace

OpenLibrary::OpenLibrary(const std::string& path, const OpenOptions& options)
    : path_(path),
      file_(readOrRefuse(path)),
      context_(contextFor(file_, path, options)),
      deviceText_(context_->id().text()),
      kernelTables_(file_.types().size()),
      notTuned_{.status = GEMMTUNE_NO_KERNEL,
                .reason = std::make_shared<std::string>(
                    path + " has no fast kernel that was tuned at this size, as tuned_only asks")} {
  context_->within([&] { context_->despiteCapture([&] { openDevice(); }); });
  try {
    if (!options.untunedLog.empty()) {
      log_.emplace(options.untunedLog, context_->id().backend == Backend::Cpu);
    }
  } catch (...) {
    closeDevice();
    throw;
  }
}

void OpenLibrary::openDevice() {
  std::unique_ptr<Device> device = context_->open();
  const DeviceInfo& info = device->info();
  if (!runsKernelsOf(info.target, file_.architecture())) {
    throw Refusal(GEMMTUNE_WRONG_DEVICE, "{} is for {}, but {} ({}) is {}", path_,
                  file_.architecture(), deviceText_, info.name, info.target.architecture);
  }
  if (!file_.hasVerifiedSolution()) {
    throw Refusal(
        GEMMTUNE_UNVERIFIED,
        "no kernel of {0} is verified; run `gemmtune library --verify {0}` on this device", path_);
  }
  device_ = std::move(device);
}

OpenLibrary::~OpenLibrary() { closeDevice(); }

void OpenLibrary::closeDevice() noexcept {
  const auto release = [&] {
    for (auto& kernelTable : kernelTables_) delete kernelTable.exchange(nullptr);
    device_.reset();
  };
  try {
    context_->within([&] { context_->despiteCapture(release); });
  } catch (const std::exception&) {
    // The driver may have shut down before the program's last destructors run.
    release();
  }
}

const KernelTable& OpenLibrary::kernelTable(size_t problem) {
  if (kernelTables_.at(problem) == nullptr) {
    const auto lock = lockAgainstForks();
    if (kernelTables_[problem] == nullptr) {
      kernelTables_[problem] = new KernelTable(file_, problem, *context_, *device_);
    }
  }
  return *kernelTables_[problem];
}

std::string OpenLibrary::whyLacking(const Translation& translation) const {
  const ProblemKey& problemKey = translation.problemKey;
  // The types that are nearest to the call's come first.
  std::vector<ProblemType> types = file_.types();
  std::ranges::sort(types, {}, [&](const ProblemType& type) {
    return std::tuple{type.a.stored != problemKey.type.a.stored,
                      type.a.transposed != problemKey.type.a.transposed ||
                          type.b.transposed != problemKey.type.b.transposed,
                      describe(type)};
  });
  std::vector<std::string> names(std::min(types.size(), kMostTypesNamed));
  for (size_t index = 0; index < names.size(); ++index) names[index] = describe(types[index]);
  if (types.size() > names.size())
    names.push_back(fmt::format("{} more", types.size() - names.size()));
  return fmt::format(
      "{} has no kernel for {} (in column-major terms, where a row-major call has A and B, and M "
      "and N, swapped). It has {}",
      path_, describe(typeFor(problemKey)), fmt::join(names, "; "));
}

// Several types with spare features can serve one call, and the choice among them must not depend
// on N.
std::optional<size_t> OpenLibrary::invariantProblemFor(const Translation& translation) {
  const Shape& shape = translation.call.shape;
  std::vector<size_t> problems;
  for (size_t problem = 0; problem < kernelTables_.size(); ++problem) {
    const ProblemType& type = file_.types()[problem];
    if (!serves(type, translation.problemKey)) continue;
    if (type.batchInvariant) {
      problems.push_back(problem);
    } else if (translation.problemKey.invariance == Invariance::Optional) {
      return std::nullopt;
    }
  }
  if (problems.empty()) return std::nullopt;
  const auto tuned = std::ranges::find_if(problems, [&](size_t problem) {
    return kernelTable(problem).chooser().hasEntryWith(shape.m, shape.k);
  });
  return tuned != problems.end() ? *tuned : problems.front();
}

Decision OpenLibrary::decideInvariantly(size_t problem, const Call& call, int64_t workspaceLimit) {
  const KernelTable& candidates = kernelTable(problem);
  if (const auto choice = candidates.chooser().choose(call, workspaceLimit)) {
    return {.kernelTable = &candidates, .choice = *choice, .batchInvariant = true};
  }
  const auto withMore = candidates.chooser().choose(call);
  const bool unverified = !withMore && candidates.holdsBackUnverified();
  return {.status = unverified ? GEMMTUNE_UNVERIFIED : GEMMTUNE_NOT_INVARIANT,
          .reason = std::make_shared<std::string>(
              unverified ? whyUnverified(path_)
              : withMore ? "to keep its bits, this batch-invariant call needs the workspace that "
                           "gemmtune_workspace_bytes() asks for"
                         : "no kernel with the bits of this batch-invariant type takes such "
                           "strides or sizes")};
}

Decision OpenLibrary::decideAnew(const Translation& translation, int64_t workspaceLimit) {
  checkStrides(translation);
  if (const auto problem = invariantProblemFor(translation)) {
    return decideInvariantly(*problem, translation.call, workspaceLimit);
  }
  const auto rank = [](const Choice& one) { return std::pair{!one.entry, one.microseconds}; };
  Decision best;
  bool unverified = false;
  for (size_t problem = 0; problem < kernelTables_.size(); ++problem) {
    const ProblemType& type = file_.types()[problem];
    if (type.batchInvariant || !serves(type, translation.problemKey)) continue;
    const KernelTable& candidates = kernelTable(problem);
    unverified = unverified || candidates.holdsBackUnverified();
    const auto choice = candidates.chooser().choose(translation.call, workspaceLimit);
    if (choice && (best.kernelTable == nullptr || rank(*choice) < rank(best.choice))) {
      best = {&candidates, *choice};
    }
  }
  if (best.kernelTable != nullptr) return best;
  best.status = unverified ? GEMMTUNE_UNVERIFIED : GEMMTUNE_NO_KERNEL;
  best.reason =
      std::make_shared<std::string>(unverified ? whyUnverified(path_) : whyLacking(translation));
  return best;
}

Decision OpenLibrary::recall(const Translation& translation, int64_t workspaceLimit) {
  const Call& call = translation.call;
  const MemoKey memoKey{translation.problemKey, call.shape,
                        misalignment(call.a) + 2 * misalignment(call.b) + 4 * misalignment(call.d),
                        workspaceLimit, call.expectedColumns};
  if (const Decision* known = decisions_.find(memoKey)) return *known;
  Decision decision = decideAnew(translation, workspaceLimit);
  decisions_.add(memoKey, decision);
  return decision;
}

Decision OpenLibrary::fastestWithin(const Translation& translation, int64_t workspaceLimit) {
  Decision best = recall(translation, INT64_MAX);
  if (best.choice.workspaceBytes <= workspaceLimit) return best;
  return recall(translation, workspaceLimit);
}

Decision OpenLibrary::decide(const Translation& translation, int64_t workspaceLimit) {
  Decision decision = fastestWithin(translation, workspaceLimit);
  if (!translation.tunedOnly || decision.kernelTable == nullptr || decision.batchInvariant)
    return decision;
  const Choice& choice = decision.choice;
  return choice.entry && !isGeneralKernel(decision.kernelTable->recipeOf(choice.solution))
             ? decision
             : notTuned_;
}

bool OpenLibrary::hasInvariantWeight(const Translation& translation) {
  const Shape& shape = translation.call.shape;
  const auto problem = invariantProblemFor(translation);
  return problem && kernelTable(*problem).chooser().hasEntryWith(shape.m, shape.k);
}

void OpenLibrary::logIfUntuned(const Translation& translation) {
  if (!log_ || translation.call.shape.k == 0) return;
  const Decision best = recall(translation, INT64_MAX);
  if (best.choice.entry) return;
  // A batch-invariant call is logged as such, or tuning from the log would put a plain type in its
  // place.
  Translation logged = translation;
  if (best.batchInvariant) logged.problemKey.invariance = Invariance::Required;
  if (logged.call.expectedColumns > 0) logged.call.shape.n = logged.call.expectedColumns;
  log_->add(logged);
}

void OpenLibrary::run(const KernelTable& kernelTable, size_t solution,
                      Translation& translation) const {
  context_->within([&] { kernelTable.run(solution, translation.problemKey, translation.call); });
}

Decision OpenLibrary::run(Translation& translation) {
  checkPointers(translation);
  logIfUntuned(translation);
  Decision decision = decide(translation, translation.call.workspaceBytes);
  if (decision.kernelTable != nullptr)
    run(*decision.kernelTable, decision.choice.solution, translation);
  return decision;
}

}  // namespace gemmtune
