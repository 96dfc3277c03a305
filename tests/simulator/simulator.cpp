#include "simulator/simulator.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>
#include <deque>
#include <vector>

#include "simulator/address_sanitizer.h"
#include "simulator/calls.h"
#include "simulator/fiber.h"
#include "simulator/matrix_units.h"
#include "support/sandbox.h"

namespace gemmtune::test {
namespace {

constexpr int kWidestWave = 64;
constexpr int kRedZoneBytes = 4096;
constexpr int kNanByte = 0xFF;
constexpr int kMostSharedBytes = 256 << 10;

std::atomic<const char*> lastFault = nullptr;

struct Copy {
  void* to;
  const void* from;
  int bytes;
  int set;
};

void runLane();

struct Lane {
  Fiber fiber{runLane};
  std::deque<Copy> copies;
  int committedSets = 0;
};

// The group that this thread is running. Its lanes and memory are kept for the next one.
struct Group {
  Group() { memory.open(0, kMostSharedBytes); }

  Lane& lane() { return lanes[running]; }

  ReservedPages memory{kMostSharedBytes};
  std::deque<Lane> lanes;
  char* shared = nullptr;
  int sharedBytes = 0;
  int wave = 0;
  void (*kernel)(void*, int) = nullptr;
  void* context = nullptr;
  int running = 0;
  int ended = 0;
  const char* fault = nullptr;
  // The instruction that lanes of the running warp are waiting at.
  void (*exchange)(void* const*) = nullptr;
  std::array<void*, kWidestWave> offers{};
  int exchanging = 0;
};

// A plain pointer, since a thread_local with a constructor costs a call at each use.
constinit thread_local Group* group = nullptr;

void runLane() {
  group->lane().copies.clear();
  group->lane().committedSets = 0;
  group->kernel(group->context, group->running);
  if (!group->lane().copies.empty()) gemmtune_simulate_fault("a lane ended with copies in flight");
  ++group->ended;
  group->lane().fiber.pause();
}

// Runs lanes [first, end) to the group's barrier, or to their end.
void runWarp(int first, int end, void (Fiber::*enter)()) {
  for (;; enter = &Fiber::resume) {
    group->exchanging = 0;
    for (group->running = first; group->running < end; ++group->running) {
      (group->lane().fiber.*enter)();
      if (group->fault != nullptr) return;
    }
    if (group->exchanging == 0) return;
    if (group->exchanging < group->wave) {
      group->fault = "only some lanes came to a warp's instruction";
      return;
    }
    group->exchange(group->offers.data());
  }
}

void runGroup(int lanes) {
  while (std::ssize(group->lanes) < lanes) group->lanes.emplace_back();
  group->ended = 0;
  group->fault = nullptr;
  for (auto enter = &Fiber::restart; group->ended == 0; enter = &Fiber::resume) {
    for (int first = 0; first < lanes; first += group->wave) {
      runWarp(first, std::min(first + group->wave, lanes), enter);
      if (group->fault != nullptr) return;
    }
  }
  if (group->ended < lanes) group->fault = "only some lanes came to a barrier";
}

}  // namespace

Toolchain simulatorToolchain(const Target& target) {
  Toolchain toolchain = findToolchain(Target::named("plain"), enginePath());
  toolchain.prelude =
      fmt::format("#define GEMMTUNE_SIMULATED_WAVE {}\n", target.waveSize) +
      fmt::format("#define GEMMTUNE_SIMULATED_CAPABILITY {}\n", target.computeCapability) +
      builtinsOf(target.architecture) +
      "#include \"gemm/kernel_arguments.h\"\n#include <simulator/prelude.h>\n";
  toolchain.flags.insert(toolchain.flags.end(),
                         {"-Itests", "-O1", "-fno-strict-aliasing", "-fsanitize=alignment",
                          "-nostdlib", "-Wno-psabi"});
  if (hasAddressSanitizer()) {
    // A lane's stack is not watched: the sanitizer is not told when lanes switch.
    const bool clang = toolchain.version.find("clang") != std::string::npos;
    toolchain.flags.insert(toolchain.flags.end(),
                           {"-O0", "-fsanitize=address", clang ? "-mllvm" : "--param",
                            clang ? "-asan-stack=0" : "asan-stack=0"});
  }
  return toolchain;
}

std::string takeSimulatorFault() {
  const char* fault = lastFault.exchange(nullptr);
  return fault != nullptr ? fault : "";
}

}  // namespace gemmtune::test

using namespace gemmtune::test;

void gemmtune_simulate_group(int lanes, int wave, int sharedBytes, void (*lane)(void*, int),
                             void* context) {
  thread_local Group own;
  group = &own;
  group->shared = reinterpret_cast<char*>(group->memory.data()) + kMostSharedBytes - sharedBytes;
  group->sharedBytes = sharedBytes;
  std::memset(group->shared, kNanByte, sharedBytes);
  group->kernel = lane;
  group->context = context;
  group->wave = wave;
  setAddressable(group->shared - kRedZoneBytes, kRedZoneBytes, false);
  runGroup(lanes);
  setAddressable(group->shared - kRedZoneBytes, kRedZoneBytes, true);
  if (group->fault != nullptr) lastFault = group->fault;
}

void gemmtune_simulate_barrier() { group->lane().fiber.pause(); }

char* gemmtune_simulate_shared() { return group->shared; }

int gemmtune_simulate_lane() { return group->running % group->wave; }

void gemmtune_simulate_copy(void* shared, const void* global, int bytes) {
  if ((reinterpret_cast<uintptr_t>(shared) | reinterpret_cast<uintptr_t>(global)) % bytes != 0) {
    gemmtune_simulate_fault("a misaligned asynchronous copy");
  }
  if (const auto offset = static_cast<char*>(shared) - group->shared;
      offset < 0 || offset + bytes > group->sharedBytes) {
    gemmtune_simulate_fault("an asynchronous copy outside shared memory");
  }
  std::memset(shared, kNanByte, bytes);
  group->lane().copies.push_back({shared, global, bytes, group->lane().committedSets});
}

void gemmtune_simulate_commit() { ++group->lane().committedSets; }

void gemmtune_simulate_await(int pendingSets) {
  Lane& lane = group->lane();
  while (!lane.copies.empty() && lane.copies.front().set < lane.committedSets - pendingSets) {
    const Copy& copy = lane.copies.front();
    std::memcpy(copy.to, copy.from, copy.bytes);
    lane.copies.pop_front();
  }
}

void gemmtune_simulate_warp(void* own, void (*exchange)(void* const*)) {
  if (group->exchanging++ > 0 && exchange != group->exchange) {
    gemmtune_simulate_fault("a warp's lanes came to different instructions");
  }
  group->exchange = exchange;
  group->offers[group->running % group->wave] = own;
  group->lane().fiber.pause();
}

void gemmtune_simulate_fault(const char* what) {
  group->fault = what;
  for (;;) group->lane().fiber.pause();
}
