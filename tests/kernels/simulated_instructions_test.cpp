// Small kernels for what the simulator has and no family is sure to use.
#include <array>
#include <numeric>

#include "base/files.h"
#include "compile/kernel_cache.h"
#include "gemm/recipe.h"
#include "simulator/simulator.h"
#include "support/catch.h"

namespace gemmtune::test {
namespace {

constexpr const char* kSmallKernels = R"(
#include "kernels/common/numbers.cuh"
#include "kernels/sm90/wgmma.cuh"

namespace gemmtune {

struct Call {
  int kernel, flaw;
  const int* in;
  int* out;
};

// Each of the first 20 lanes gives the sum of the lanes up to it, and what it learns of a vote.
void votes(const Call& call, int thread) {
  if (thread >= 20) return;
  int sum = thread;
  for (int distance = 1; distance < 32; distance *= 2) {
    const int other = __shfl_up_sync(kAllLanes, sum, distance);
    if (thread >= distance) sum += other;
  }
  const unsigned votes = __ballot_sync(kAllLanes, thread % 3 == 2);
  if (thread < 2) sum += 1000 * __shfl_xor_sync(3, thread, 1);
  if (call.flaw == 1) shuffle(0, 20);
  call.out[thread] = sum;
  call.out[32 + thread] = 100 * __popc(votes) + __ffs(votes);
}

// A whole warp fills one stage three times: 512 bytes by cp.async, and a box of 4 lines by TMA.
void producesAsWarp(const Call& call, const TensorMaps& maps, int thread) {
  const unsigned stage = sharedAddressOf(sharedMemory());
  const Mbarrier full{stage + 1024}, empty{stage + 1032};
  if (thread == 0) {
    full.init(33);
    empty.init(32);
  }
  syncThreads();
  pdlWait();
  for (int turn = 0; turn < 3 && thread < 64; ++turn) {
    if (thread >= 32) {
      if (call.flaw != 1) empty.wait(turn % 2 ^ 1);
      if (electOne()) {
        full.arriveExpectTx(512);
        tmaLoad(stage + 512, maps.a, {0, 4 * turn - 1, 0}, full);
      }
      cpAsync<16>(sharedMemory() + thread % 32 * 16, call.in + 128 * turn + thread % 32 * 4);
      call.flaw == 2 ? full.arrive() : full.arriveAfterCopies();
      continue;
    }
    full.wait(turn % 2);
    const auto copied = loadShared<Vector<int, 4>>(stage + 16 * thread);
    const auto boxed = loadShared<Vector<int, 4>>(stage + 512 + 16 * thread);
    empty.arrive();
    for (int i = 0; i < 4; ++i) {
      call.out[128 * turn + 4 * thread + i] = 1000 * copied.at[i] + boxed.at[i];
    }
  }
}

// A is row - k in registers, and B is k + 2 column in shared memory, MN-major.
void multipliesRegisters(const Call& call, int thread) {
  const int k = thread / 8, column = thread % 8;
  reinterpret_cast<BFloat16*>(sharedMemory() + 128 * k + k % 8 * 16)[column] =
      BFloat16::of(k + 2 * column);
  syncThreads();
  const int row = thread / 32 * 16 + thread % 32 / 4, pair = thread % 4 * 2;
  unsigned a[4];
  for (int word = 0; word < 4; ++word) {
    const int first = row + word % 2 * 8 - (pair + word / 2 * 8);
    a[word] = packBFloat2(first, first - 1);
  }
  float accum[4] = {};
  wgmmaFence();
  simulateWgmma("m64n8k16.f32.bf16.bf16", ", 1, 1, 1", accum, a,
                makeSmemDescriptor(sharedAddressOf(sharedMemory())));
  wgmmaCommit();
  if (call.flaw == 1) a[3] = 0;
  if (call.flaw == 2) accum[1] *= 2;
  wgmmaWait<0>();
  for (int i = 0; i < 4; ++i) call.out[(row + i / 2 * 8) * 8 + pair + i % 2] = accum[i];
}

void run(const Call& call, const TensorMaps& maps, ThreadId id) {
  if (call.kernel == 0) votes(call, id.thread);
  if (call.kernel == 1) producesAsWarp(call, maps, id.thread);
  if (call.kernel == 2) multipliesRegisters(call, id.thread);
}

GEMMTUNE_TMA_KERNEL(gemmtune_kernel, Call, 128, 1, run)

}  // namespace gemmtune
)";

class SmallKernels {
 public:
  enum class Kernel { Votes, ProducesAsWarp, MultipliesRegisters };

  SmallKernels() {
    const KernelCache cache(simulatorToolchain(Target::named("sm_90")), defaultCacheFolder());
    loaded_ =
        device_->load(readFile(cache.require(kSmallKernels).binary), kKernelEntry, {128, 2048});
    std::iota(in_.begin(), in_.end(), 1);
  }

  // Gives the simulator's fault.
  std::string run(Kernel kernel, int flaw = 0) {
    const struct {
      Kernel kernel;
      int flaw;
      const int* in;
      int* out;
    } call{kernel, flaw, in_.data(), out.data()};
    loaded_->launch({.blocks = 1, .maps = {map}}, &call, nullptr);
    return takeSimulatorFault();
  }

 private:
  std::unique_ptr<Device> device_ = openSimulator();
  std::unique_ptr<LoadedKernel> loaded_;
  alignas(16) std::array<int, 512> in_{};

 public:
  // It has 9 lines of 30 elements, 32 apart.
  TensorMap map{in_.data(), 4, {30, 9, 1}, {128, 128}, {32, 4}};
  std::array<int, 512> out{};
};

using SmallKernel = SmallKernels::Kernel;

TEST_CASE("simulated shuffles and votes leave out the lanes that have ended") {
  SmallKernels kernels;
  CHECK_NO_FAULT(kernels.run(SmallKernel::Votes));
  for (int lane = 0; lane < 20; ++lane) {
    CHECK(kernels.out[lane] == (lane == 0 ? 1000 : lane * (lane + 1) / 2));
    CHECK(kernels.out[32 + lane] == 603);
  }
  CHECK_THAT(kernels.run(SmallKernel::Votes, 1), containing("a lane that takes no part"));
}

TEST_CASE("a simulated mbarrier waits for both cp.async and TMA") {
  SmallKernels kernels;
  CHECK_NO_FAULT(kernels.run(SmallKernel::ProducesAsWarp));
  std::array<int, 512> expected{};
  for (int index = 0; index < 384; ++index) {
    const int line = index / 32 - 1;
    const bool inside = line >= 0 && line < 9 && index % 32 < 30;
    expected[index] = 1000 * (index + 1) + (inside ? index - 32 + 1 : 0);
  }
  CHECK(kernels.out == expected);
  // The stage is filled again before it has been read, and then announced before it has landed.
  kernels.run(SmallKernel::ProducesAsWarp, 1);
  CHECK(kernels.out != expected);
  CHECK_THAT(kernels.run(SmallKernel::ProducesAsWarp, 2), containing("copies in flight"));
}

TEST_CASE("the simulator refuses the tensor maps that the driver does") {
  SmallKernels kernels;
  const TensorMap right = kernels.map;
  const auto check = [&](const char* fault, const auto& change) {
    kernels.map = right;
    change(kernels.map);
    CHECK_THAT(kernels.run(SmallKernel::ProducesAsWarp), containing(fault));
  };
  check("address", [](TensorMap& map) { map.address = static_cast<const int*>(map.address) + 1; });
  check("extent", [](TensorMap& map) { map.extents[1] = 0; });
  check("stride", [](TensorMap& map) { map.strideBytes[0] = 120; });
  check("stride", [](TensorMap& map) { map.strideBytes[1] = int64_t{1} << 40; });
  check("256", [](TensorMap& map) { map.box[1] = 257; });
  check("multiple of 16 bytes", [](TensorMap& map) { map.box[0] = 30; });
  check("swizzled", [](TensorMap& map) {
    map.box[0] = 64;
    map.swizzled = true;
  });
  check("the launch did not give", [](TensorMap& map) { map = {}; });
}

TEST_CASE("a simulated wgmma owns its registers until its wait") {
  SmallKernels kernels;
  CHECK_NO_FAULT(kernels.run(SmallKernel::MultipliesRegisters));
  std::array<int, 512> expected{};
  for (int index = 0; index < 512; ++index) {
    for (int k = 0; k < 16; ++k) expected[index] += (index / 8 - k) * (k + 2 * (index % 8));
  }
  CHECK(kernels.out == expected);
  CHECK_THAT(kernels.run(SmallKernel::MultipliesRegisters, 1), containing("a register changed"));
  CHECK_THAT(kernels.run(SmallKernel::MultipliesRegisters, 2),
             containing("an accumulator was written"));
}

}  // namespace
}  // namespace gemmtune::test
