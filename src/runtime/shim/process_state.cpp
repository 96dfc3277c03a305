// BLAS has no way to return a reason, so here, unlike in libgemmtune, troubles are printed.
#include "runtime/shim/process_state.h"

#include <pthread.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <set>
#include <utility>

#include "base/error.h"
#include "runtime/api/options.h"
#include "runtime/shim/library_folder.h"

namespace gemmtune {
namespace {

Serve chosenMode = Serve::Wins;
Recording* openRecording = nullptr;
// Unlike a static's guard, this starts over in a child that was forked meanwhile.
pthread_once_t environmentRead = PTHREAD_ONCE_INIT;

void readEnvironment() {
  const std::string word(environment("GEMMTUNE_SERVE"));
  chosenMode = word.empty() || word == "wins" ? Serve::Wins
               : word == "all"                ? Serve::All
                                              : Serve::None;
  if (chosenMode == Serve::None && word != "none") {
    complainOnce("GEMMTUNE_SERVE is '" + word + "', and must be wins, all or none");
  }
  try {
    const std::string_view path = environment(Recording::kVariable);
    if (!path.empty()) openRecording = new Recording(path);
  } catch (const Error& error) {
    std::fprintf(stderr, "gemmtune: %s\n", error.what());
  }
}

DeviceInfo describeDevice(DeviceId id, int threads) {
  const auto context = findContext(id.backend, id.index, threads);
  DeviceInfo info;
  context->within([&] { context->despiteCapture([&] { info = context->open()->info(); }); });
  return info;
}

// This is true where, for example, a program's GPU calls were optimized and its few CPU calls were
// not.
bool isForOtherBackends(const std::filesystem::path& folder, Backend backend) {
  std::set<Backend> backends;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    if (const auto one = backendOfLibraryIn(entry)) backends.insert(*one);
  }
  return !backends.empty() && !backends.contains(backend);
}

// Returns null, with no complaint, if the folder has libraries only for other back ends.
std::unique_ptr<OpenLibrary> openLibraryFor(DeviceId device, int threads) {
  std::filesystem::path path = environment("GEMMTUNE_LIBRARY");
  if (path.empty()) throw Error("GEMMTUNE_LIBRARY is not set");
  OpenOptions options = openOptionsOf({.threads = threads});
  options.device = device;
  if (std::error_code unknown; is_directory(path, unknown)) {
    if (isForOtherBackends(path, device.backend)) return nullptr;
    path = libraryIn(path, describeDevice(device, options.threads));
  }
  try {
    return std::make_unique<OpenLibrary>(path, options);
  } catch (const Error& error) {
    if (std::exchange(options.untunedLog, "").empty()) throw;
    auto library = std::make_unique<OpenLibrary>(path, options);
    std::fprintf(stderr, "gemmtune: %s; untuned calls are not logged\n", error.what());
    return library;
  }
}

CallRouter openRouter(DeviceId device, int threads, Serve serve) {
  try {
    if (auto library = serve != Serve::None ? openLibraryFor(device, threads) : nullptr) {
      DeviceInfo info = library->deviceInfo();
      const LibraryFile& file = library->file();
      if (serve == Serve::Wins && file.deviceName() != info.name && !file.verdicts().empty()) {
        throw Error("the library was optimized on {}, and this is {}", file.deviceName(),
                    info.name);
      }
      return {std::move(library), std::move(info), serve};
    }
    if (processRecording() != nullptr) return {nullptr, describeDevice(device, threads), serve};
  } catch (const std::exception& error) {
    complainOnce(error.what());
  }
  return {nullptr, {}, serve};
}

struct RouterNode {
  DeviceId device;
  int threads;
  Serve serve;
  CallRouter router;
  RouterNode* next = nullptr;
};

std::atomic<RouterNode*> routerNodes = nullptr;

}  // namespace

void complainOnce(const std::string& reason) noexcept {
  static std::atomic_flag said;
  if (said.test_and_set()) return;
  std::fprintf(stderr, "gemmtune: %s; passing calls on\n", reason.c_str());
}

Serve serveMode() noexcept {
  pthread_once(&environmentRead, readEnvironment);
  return chosenMode;
}

Recording* processRecording() {
  pthread_once(&environmentRead, readEnvironment);
  return openRecording;
}

// Threads that come together each open one, and one is kept. So a fork finds no lock held.
CallRouter& routerFor(DeviceId device, int threads, Serve serve) {
  std::unique_ptr<RouterNode> made;
  for (RouterNode* first = routerNodes;;) {
    for (RouterNode* node = first; node != nullptr; node = node->next) {
      if (node->device.backend == device.backend && node->device.index == device.index &&
          node->threads == threads && node->serve == serve) {
        return node->router;
      }
    }
    if (!made) {
      made.reset(new RouterNode{device, threads, serve, openRouter(device, threads, serve)});
    }
    made->next = first;
    if (routerNodes.compare_exchange_strong(first, made.get())) return made.release()->router;
  }
}

}  // namespace gemmtune
