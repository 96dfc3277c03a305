// PyTorch's operators: what reaches our kernels, what is left to PyTorch's, and their replays.
#include "cuda_stand_in/torch.h"

#include "gpu_shims/cublas/fixture.h"
#include "measure/replay_peer.h"
#include "runtime/api/problem_key.h"
#include "runtime/shim/settings.h"

namespace gemmtune::test {
namespace {

using at::Tensor;
using stand_in::TensorType;

Tensor tensorAt(uintptr_t number, TensorType type, const std::vector<int64_t>& sizes,
                const std::vector<int64_t>& strides) {
  return Tensor({addressOnGpu(number), type, sizes, strides});
}

// Each operator's tensors lie at the same addresses. A weight is 48 x 256, and there are 3 groups.
struct TorchProgram : CublasProgram {
  using enum TensorType;

  TorchProgram() { torch.stream = streamNumbered(9); }
  ~TorchProgram() { torch = {.liveTensors = torch.liveTensors}; }

  std::string fateOf(const std::function<void()>& call) {
    machine.launches.clear();
    torch.calls.clear();
    const int before = torch.liveTensors;
    call();
    CHECK(torch.liveTensors == before);
    if (machine.launches.empty()) return torch.calls.size() == 1 ? kPassedOn : "not run once";
    CHECK(machine.launches.back().stream == torch.stream);
    return torch.calls.empty() ? machine.launches.back().module : "run twice";
  }

  std::string grouped() {
    return fateOf([&] { at::cuda::detail::bf16bf16_grouped_mm(x, weights, ends, bias, y); });
  }
  std::string scaledGrouped() {
    return fateOf([&] {
      at::cuda::detail::f8f8bf16_grouped_mm(x, weights, xScales, scales, ends, bias, true, y);
    });
  }
  std::string rowWise() {
    return fateOf(
        [&] { at::cuda::detail::f8f8bf16_rowwise(x, weights, xScales, scales, bias, false, y); });
  }
  std::string int4(int64_t groupSize = 64) {
    return fateOf([&] { y = at::native::_weight_int4pack_mm_cuda(x, weights, groupSize, scales); });
  }

  void takeGradientOfWeights() {
    x = tensorAt(2, BFloat16, {48, 20}, {1, 56});
    weights = tensorAt(1, BFloat16, {20, 256}, {264, 1});
    y = tensorAt(4, BFloat16, {3, 48, 256}, {12288, 256, 1});
  }
  void takeScaledExperts() { x->type = weights->type = Float8; }
  void takeRowWise(int64_t outputs = 48, int64_t inputs = 256) {
    x = tensorAt(2, Float8, {outputs, inputs}, {inputs, 1});
    weights = tensorAt(1, Float8, {inputs, outputs}, {1, inputs});
    xScales = tensorAt(6, Float, {outputs, 1}, {1, 1});
    scales = tensorAt(7, Float, {1, outputs}, {outputs, 1});
    y = tensorAt(4, BFloat16, {outputs, outputs}, {outputs, 1});
  }
  void takeInt4() {
    x->strides = {256, 1};
    weights = tensorAt(1, Int32, {6, 2, 32, 4}, {256, 128, 4, 1});
    scales = tensorAt(7, BFloat16, {4, 48, 2}, {96, 2, 1});
  }

  stand_in::Torch& torch = stand_in::torch();
  Tensor x = tensorAt(2, BFloat16, {20, 256}, {272, 1});
  Tensor weights = tensorAt(1, BFloat16, {3, 256, 48}, {13312, 1, 256});
  Tensor y = tensorAt(4, BFloat16, {20, 48}, {48, 1});
  std::optional<Tensor> ends = tensorAt(5, Int32, {3}, {1});
  Tensor xScales = tensorAt(6, Float, {20}, {1});
  Tensor scales = tensorAt(7, Float, {3, 48}, {52, 1});
  std::optional<Tensor> bias;
};

TEST_CASE("_grouped_mm is served forward, and for both gradients") {
  TorchProgram program;
  REQUIRE(program.grouped() == "TN bf16 x bf16 to bf16 in fp32 with groups along N");
  CHECK(program.numbers() == "48x20x3x256 256/13312 272/0 48/0 48/0 1 0");
  CHECK(program.launched().a == addressOnGpu(1));
  CHECK(program.launched().b == addressOnGpu(2));
  CHECK(program.launched().d == addressOnGpu(4));
  CHECK(program.launched().groups.ends == addressOnGpu(5));

  program.weights->strides = {12288, 48, 1};
  REQUIRE(program.grouped() == "NN bf16 x bf16 to bf16 in fp32 with groups along N");
  CHECK(program.numbers() == "48x20x3x256 48/12288 272/0 48/0 48/0 1 0");

  program.takeGradientOfWeights();
  REQUIRE(program.grouped() == "NT bf16 x bf16 to bf16 in fp32 with groups along K");
  CHECK(program.numbers() == "256x48x3x20 264/0 56/0 256/12288 256/12288 1 0");
}

TEST_CASE("a _grouped_mm that is not known, or that PyTorch would refuse, is left to it") {
  using Change = void (*)(TorchProgram&);
  const auto changes = std::to_array<Change>({
      [](TorchProgram& one) { one.ends.reset(); },
      [](TorchProgram& one) { (*one.ends)->strides = {2}; },
      [](TorchProgram& one) { (*one.ends)->type = stand_in::Float; },
      [](TorchProgram& one) { (*one.ends)->sizes = {2}; },
      [](TorchProgram& one) { (*one.ends)->gpu = 1; },
      [](TorchProgram& one) { (*one.ends)->sizes[0] = one.weights->sizes[0] = 1024; },
      [](TorchProgram& one) { one.bias = one.y; },
      [](TorchProgram& one) { one.x->strides = {1, 24}; },
      [](TorchProgram& one) { one.x->data = nullptr; },
      [](TorchProgram& one) { one.weights->sizes[1] = 128; },
      [](TorchProgram& one) { one.torch.carveOut = 8; },
      [](TorchProgram& one) { one.machine.refusesLaunches = true; },
      [](TorchProgram&) { stand_in::currentGpu() = 1; },
  });
  for (size_t index = 0; index < changes.size(); ++index) {
    CAPTURE(index);
    TorchProgram program;
    changes.at(index)(program);
    CHECK(program.grouped() == kPassedOn);
  }

  TorchProgram program;
  program.ends.reset();
  program.torch.throws = true;
  CHECK_THROWS_AS(program.grouped(), std::runtime_error);
}

TEST_CASE("row-wise scales are served, with groups or with a bias") {
  TorchProgram program;
  program.takeScaledExperts();
  REQUIRE_THAT(program.scaledGrouped(), containing("groups along N, vector scales"));
  CHECK(program.numbers() == "48x20x3x256 256/13312 272/0 48/0 48/0 1 0");
  CHECK(program.launched().epilogue.scaleA == addressOnGpu(7));
  CHECK(program.launched().epilogue.scaleB == addressOnGpu(6));
  CHECK(program.launched().groups.scaleAStride == 52);
  CHECK(program.launched().groups.scaleBStride == 0);
  program.xScales->sizes = {19};
  CHECK(program.scaledGrouped() == kPassedOn);

  program.takeRowWise();
  program.bias = tensorAt(8, stand_in::BFloat16, {48}, {1});
  REQUIRE_THAT(program.rowWise(), containing("bias along M"));
  CHECK(program.launched().epilogue.scaleA == addressOnGpu(7));
  CHECK(program.launched().epilogue.bias == addressOnGpu(8));
  (*program.bias)->type = stand_in::Float;
  CHECK(program.rowWise() == kPassedOn);
}

TEST_CASE("an operator's workspace is PyTorch's, also in a graph") {
  TorchProgram program;
  program.takeRowWise(kSplitSide, kSplitDepth);
  program.machine.allocations.clear();
  program.machine.capturing = program.torch.stream;
  REQUIRE(program.rowWise() != kPassedOn);
  CHECK(program.launched().splits > 1);
  CHECK(program.launched().workspace != nullptr);
  CHECK(program.machine.allocations.empty());
  program.torch.isOutOfMemory = true;
  CHECK(program.rowWise() == kPassedOn);
}

TEST_CASE("_weight_int4pack_mm is served into a new tensor") {
  TorchProgram program;
  program.takeInt4();
  REQUIRE_THAT(program.int4(), containing("bf16 scales and offsets per 1 x 64 of A"));
  CHECK(program.numbers() == "48x20x1x256 256 256 48 48 1 0");
  CHECK(program.launched().a == addressOnGpu(1));
  CHECK(program.launched().blockScalesA.data == addressOnGpu(7));
  CHECK(program.launched().d == program.y->data);
  CHECK(program.y->data != addressOnGpu(4));
  CHECK(program.y->sizes == std::vector<int64_t>{20, 48});
  CHECK(program.y->strides == std::vector<int64_t>{48, 1});
  CHECK(program.y->type == stand_in::BFloat16);

  CHECK(program.int4(128) == kPassedOn);
  CHECK(program.int4(0) == kPassedOn);
  program.torch.isOutOfMemory = true;
  CHECK(program.int4() == kPassedOn);
  program.torch.isOutOfMemory = false;
  program.weights = tensorAt(1, stand_in::Int32, {6, 4, 32, 2}, {256, 64, 2, 1});
  CHECK(program.int4() == kPassedOn);
}

// What PyTorch's kernel gets from a replay of the launch that the shim made.
void requireSameReplay(TorchProgram& program, const std::function<std::string()>& operation,
                       const ProblemType& type, bool accumulatesFast = false) {
  REQUIRE(operation() == describe(type));
  const KernelArguments served = program.launched();
  const auto strides = [](const KernelStrides& of) { return Strides{1, of.ld, of.batch}; };
  const Case subject{
      type,
      {served.m, served.n, served.batch, served.k, strides(served.stridesA),
       strides(served.stridesB), strides(served.stridesC), strides(served.stridesD)}};
  Call call{.shape = subject.shape,
            .a = served.a,
            .b = served.b,
            .d = served.d,
            .stream = program.torch.stream,
            .groups = served.groups,
            .blockScalesA = served.blockScalesA};
  call.epilogue[Buffer::ScaleA] = served.epilogue.scaleA;
  call.epilogue[Buffer::ScaleB] = served.epilogue.scaleB;
  call.epilogue[Buffer::Bias] = served.epilogue.bias;

  program.torch.carveOut = 1;
  REQUIRE(operation() == kPassedOn);
  const std::string original = program.torch.calls.back();
  program.torch.carveOut.reset();
  program.torch.stream = nullptr;

  const Vendor vendor{"aten::any", cublasStandIns() / "libtorch_cuda.so.0"};
  Route route{.vendor = &vendor, .device = {Backend::Cuda}};
  route.settings[gpu_setting::kFastAccumulation] = accumulatesFast ? 1 : 0;
  const auto device = openDevice(route.device);
  const auto peer = openReplayPeer(route, *device);
  const auto replay = [&] {
    const auto gemms = peer->algorithmsFor(subject);
    REQUIRE(gemms.size() == 1);
    gemms[0]->run(call);
  };
  REQUIRE(program.fateOf(replay) == kPassedOn);
  CHECK(program.torch.calls.back() == original);
  program.torch.throws = true;
  CHECK_THROWS_WITH(replay(), "PyTorch failed: the stand-in refuses");
  CHECK(program.torch.stream == nullptr);
}

TEST_CASE("an operator is replayed with the program's tensors") {
  TorchProgram program;
  const std::vector<ProblemType> types = typesOfTorchOperators();
  const auto grouped = [&] { return program.grouped(); };
  SECTION("forward") { requireSameReplay(program, grouped, types[0]); }
  SECTION("the tokens' gradient") {
    program.weights->strides = {12288, 48, 1};
    requireSameReplay(program, grouped, types[1]);
  }
  SECTION("the weights' gradient") {
    program.takeGradientOfWeights();
    requireSameReplay(program, grouped, types[2]);
  }
  SECTION("scaled experts") {
    program.takeScaledExperts();
    requireSameReplay(program, [&] { return program.scaledGrouped(); }, types[3], true);
  }
  SECTION("row-wise scales") {
    program.takeRowWise();
    program.bias = tensorAt(8, stand_in::BFloat16, {48}, {1});
    requireSameReplay(program, [&] { return program.rowWise(); }, types[4]);
  }
  SECTION("int4") {
    program.takeInt4();
    requireSameReplay(program, [&] { return program.int4(); }, types[5]);
  }
}

}  // namespace
}  // namespace gemmtune::test
