#include "measure/worker.h"

#include <chrono>
#include <ctime>
#include <thread>

#include "base/error.h"
#include "compile/kernel_cache.h"
#include "gemm/encoding.h"
#include "measure/peer.h"
#include "measure/protocol.h"
#include "measure/torch_peer.h"

namespace gemmtune {
namespace {

using Outcome = Reply::Outcome;

// Each loaded kernel holds memory, and on a CPU several mappings.
constexpr size_t kMostLoadedRecipes = 128;
// Waking another library's threads shows in a launch shorter than this.
constexpr double kShortLaunchMicroseconds = 50000;

// A library's idle threads spin for a while, and would slow whatever is timed next.
void awaitIdleThreads() {
  constexpr std::chrono::milliseconds kLook(10);
  constexpr int kMostLooks = 200;
  for (int look = 0; look < kMostLooks; ++look) {
    const std::clock_t before = std::clock();
    std::this_thread::sleep_for(kLook);
    if (std::clock() - before < CLOCKS_PER_SEC / 1000) return;
  }
}

Reply verdict(const std::optional<std::string>& fault) {
  return fault ? Reply{Outcome::Wrong, *fault} : Reply{};
}

class Session {
 public:
  explicit Session(DeviceId id) : device_(openDevice(id)) {}

  const DeviceInfo& info() const { return device_->info(); }

  // Nothing is proposed for instructions that the system refuses.
  DeviceInfo usableInfo() const {
    DeviceInfo usable = info();
    std::erase_if(usable.target.extensions,
                  [&](const std::string& extension) { return !device_->enable(extension); });
    return usable;
  }

  Reply handle(const Request& request) {
    if (!bench_) bench_.emplace(*device_, readBinary(request.probes));
    if (recipes_.size() > kMostLoadedRecipes) {
      bench_->forget();
      recipes_.clear();
    }
    const Implementation& implementation = request.implementation;
    switch (request.action) {
      case Request::Action::Check:
        return verdict(bench_->check(gemmFor(request), request.subject, request.inputs));
      case Request::Action::CheckEdges:
        return verdict(bench_->checkEdges(gemmFor(request), decode<Recipe>(implementation.recipe),
                                          request.subject.type));
      case Request::Action::CheckBits:
        return verdict(
            bench_->checkBits(gemmFor(request), loaded(request.reference), request.subject));
      case Request::Action::Sample:
        return {.number = sample(request)};
      case Request::Action::ListAlgorithms:
        const Library& library = libraryFor(request);
        return {.text = library.peer->name(),
                .number = static_cast<double>(library.algorithms.size())};
    }
    return {};
  }

 private:
  struct Library {
    std::unique_ptr<Peer> peer;
    std::string algorithmsAreFor;
    std::vector<std::unique_ptr<Gemm>> algorithms;
  };

  bool isCpu() const { return info().target.backend == Backend::Cpu; }

  double sample(const Request& request) {
    const Gemm& gemm = gemmFor(request);
    const auto once = [&] {
      return bench_->sample(gemm, request.subject, request.demands, request.sampleKind);
    };
    if (!isCpu() || libraries_.empty()) return once();
    awaitIdleThreads();
    const double first = once();
    return first < kShortLaunchMicroseconds ? once() : first;
  }

  const Gemm& gemmFor(const Request& request) {
    const Implementation& implementation = request.implementation;
    if (implementation.recipe.empty())
      return *libraryFor(request).algorithms.at(implementation.algorithm);
    return loaded(implementation);
  }

  const Gemm& loaded(const Implementation& implementation) {
    if (const auto known = recipes_.find(implementation.key); known != recipes_.end()) {
      return known->second;
    }
    std::vector<std::string> binaries;
    binaries.reserve(implementation.binaries.size());
    for (const std::string& path : implementation.binaries) binaries.push_back(readBinary(path));
    return recipes_
        .try_emplace(implementation.key, *device_, decode<Recipe>(implementation.recipe), binaries)
        .first->second;
  }

  std::unique_ptr<Peer> openPeer(const std::string& path) const {
    if (isCpu()) return openCpuPeer(path, info().units);
    if (info().target.backend == Backend::Hip) return openRocmPeer(path, *device_);
    return namesTorch(path) ? openTorchPeer(path, *device_) : openCublasLt(path);
  }

  const Library& libraryFor(const Request& request) {
    const std::string& path = request.implementation.peer;
    Library& library = libraries_[path];
    if (!library.peer) library.peer = openPeer(path);
    if (std::string subject = encode(request.subject); subject != library.algorithmsAreFor) {
      bench_->forget();
      library.algorithms.clear();
      if (library.peer->knowsFeaturesOf(request.subject.type)) {
        library.algorithms = library.peer->algorithmsFor(request.subject);
      }
      library.algorithmsAreFor = std::move(subject);
    }
    return library;
  }

  std::unique_ptr<Device> device_;
  std::map<std::string, LoadedRecipe> recipes_;
  std::map<std::string, Library> libraries_;
  std::optional<Bench> bench_;
};

}  // namespace

void serveDevice(DeviceId id, std::istream& requests,
                 const std::function<void(const std::string& line)>& answer) {
  std::optional<Session> session;
  try {
    session.emplace(id);
    answer(toLine(Reply{.text = encode(session->usableInfo())}));
    for (std::string line; std::getline(requests, line);) {
      try {
        answer(toLine(session->handle(requestFrom(line))));
      } catch (const OutOfMemory& error) {
        answer(toLine(Reply{Outcome::OutOfMemory, error.what()}));
      }
    }
  } catch (const CacheChanged& error) {
    answer(toLine(Reply{Outcome::CacheChanged, error.what()}));
  } catch (const std::exception& error) {
    answer(toLine(Reply{Outcome::Failed, error.what()}));
  }
}

}  // namespace gemmtune
