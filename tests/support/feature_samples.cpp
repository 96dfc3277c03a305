#include "support/feature_samples.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "measure/buffers.h"
#include "measure/edge_cases.h"
#include "measure/routing.h"
#include "select/tile_schedule.h"
#include "simulator/address_sanitizer.h"
#include "simulator/simulator.h"
#include "support/exhaustive.h"
#include "support/parameter_values.h"
#include "support/reserved_pages.h"
#include "support/trial.h"

namespace gemmtune::test {
namespace {

// Runs a call of the host's memory on copies, which keep their alignment within 16 bytes.
class OnExactCopies : public Gemm {
 public:
  OnExactCopies(const Platform& platform, const Gemm& gemm, const Case& subject)
      : platform_(platform), gemm_(gemm), subject_(subject) {}

  int64_t workspaceBytes(const Call& /*call*/) const override { return 0; }

  void run(const Call& given) const override {
    Call call = given;
    std::vector<Copy> copies;
    const auto move = [&]<typename T>(T*& pointer, int64_t bytes, bool isOutput) {
      if (pointer == nullptr) return;
      Copy& copy = copies.emplace_back(copyOf(pointer, bytes));
      if (isOutput) copy.output = const_cast<std::remove_const_t<T>*>(pointer);
      pointer = reinterpret_cast<T*>(copy.first);
    };
    const auto spanOf = [&](Buffer buffer) {
      return static_cast<int64_t>(planOf(buffer, subject_).layout.spanBytes());
    };
    // The tuner's guards watch the outputs, where the kernel can reach them.
    const bool movesOutputs = !platform_.usesHostMemory();
    if (subject_.type.grouping != Grouping::PointerBatch) {
      move(call.a, spanOf(Buffer::A), false);
      move(call.b, spanOf(Buffer::B), false);
      if (movesOutputs) move(call.d, spanOf(Buffer::D), true);
      if (given.c == given.d) {
        call.c = call.d;
      } else {
        move(call.c, spanOf(Buffer::C), false);
      }
    }
    move(call.blockScalesA.data, spanOf(Buffer::BlockScalesA), false);
    move(call.blockScalesB.data, spanOf(Buffer::BlockScalesB), false);
    move(call.groups.ends, call.shape.batch * int64_t{sizeof(int)}, false);
    for (const EpilogueOperand& operand : kEpilogueOperands) {
      const bool isOutput = operand.role == EpilogueOperand::Role::Result;
      if (movesOutputs || !isOutput)
        move(call.epilogue[operand.buffer], spanOf(operand.buffer), isOutput);
    }
    call.workspaceBytes = gemm_.workspaceBytes(call);
    const int64_t workspaceBytes = roundUp(call.workspaceBytes + 1, 256);
    const Memory workspace = allocate(workspaceBytes);
    platform_.device().setBytes(workspace.get(), 0xFF, workspaceBytes);
    call.workspace = workspace.get();

    gemm_.run(call);
    for (const Copy& copy : copies) {
      if (copy.output != nullptr) platform_.device().read(copy.output, copy.first, copy.bytes);
      if (platform_.usesHostMemory()) setAddressable(copy.memory.get(), copy.allocated, true);
    }
  }

 private:
  struct Copy {
    Memory memory;
    int64_t allocated;
    std::byte* first;
    int64_t bytes;
    void* output = nullptr;
  };

  Memory allocate(int64_t bytes) const {
    if (!platform_.usesHostMemory()) return platform_.device().allocate(bytes);
    const auto pages = std::make_shared<ReservedPages>(bytes);
    pages->open(0, bytes);
    return {pages, pages->data()};
  }

  // What comes before it is NaN, and out of bounds for AddressSanitizer.
  Copy copyOf(const void* from, int64_t bytes) const {
    const auto before = static_cast<int64_t>(256 + reinterpret_cast<uintptr_t>(from) % 16);
    const int64_t allocated = roundUp(before + bytes, platform_.usesHostMemory() ? 16 : 1);
    const Memory memory = allocate(allocated);
    platform_.device().setBytes(memory.get(), 0xFF, allocated);
    platform_.device().write(memory.get() + before, from, bytes);
    if (platform_.usesHostMemory()) {
      setAddressable(memory.get(), allocated, false);
      setAddressable(memory.get() + before, bytes, true);
    }
    return {memory, allocated, memory.get() + before, bytes};
  }

  const Platform& platform_;
  const Gemm& gemm_;
  Case subject_;
};

std::optional<Sample> drawnForFeatures(Dice& dice, const Family& family, const Target& target,
                                       const ProblemType& type, int64_t largestTile) {
  constexpr int kDraws = 2000;
  // Groups reject most ways of splitting K, which would leave the others rare.
  Parameters fixed{{"AssertFree0ElementMultiple", 1}};
  if (type.isGrouped() && dice.oneIn(2)) {
    const bool inCluster = target.computeCapability >= 90 && dice.oneIn(2);
    fixed.insert({{"GlobalSplitU", dice.between(2, 3)},
                  {"GlobalSplitUAlgorithm", inCluster ? "Cluster" : "MultipleBufferSingleKernel"}});
  }
  for (int draw = 0; draw < kDraws; ++draw) {
    Parameters parameters = withDrawn(fixed, Binding::Compile, family, dice);
    parameters = withDrawn(parameters, Binding::Launch, family, dice);
    if (dice.oneIn(3)) parameters["DepthU"] = dice.oneOf({64, 128, 256});
    const auto built = family.build(parameters, type, target);
    const auto* recipe = std::get_if<Recipe>(&built);
    if (recipe == nullptr) continue;
    const auto [m, n, k] = recipe->multiply().tile;
    if (int64_t{m} * n * std::max(k, 32) > largestTile) continue;
    return Sample{
        type, {std::string(family.name), parameters}, *recipe, dice.oneOf<int>({1, 3, 132})};
  }
  return std::nullopt;
}

}  // namespace

std::vector<ProblemType> featureTypesOn(const Target& target) {
  std::vector<ProblemType> types = featureTypes();
  // On NVIDIA's GPUs, only the general kernel multiplies these.
  if (target.backend == Backend::Cuda) std::erase_if(types, isMicroscaled);
  const std::string int4 = "DataTypeA: I4, UseScaleAB: Block, ";
  const std::string fp8 = "DataType: F8, DestDataType: b, DataTypeMXSA: s, DataTypeMXSB: s, ";
  const std::vector<std::string> more{
      "DataType: b, Grouping: RaggedN",
      "DataType: h, Grouping: RaggedN, TransposeB: True, Gated: Interleaved",
      "DataType: b, Grouping: RaggedK, Gated: Halves, TransposeA: False",
      "DataType: h, Grouping: RaggedM, TransposeA: False, UseBias: 1",
      "DataType: b, Gated: Halves, UseBias: 1, OutputAmaxD: True",
      "DataType: s, Grouping: RaggedM",
      "DataType: s, Grouping: RaggedN, TransposeB: True",
      "DataType: s, Grouping: RaggedK",
      "DataType: s, Grouping: Masked, Gated: Halves, TransposeA: False",
      int4 + "DataType: b, ScaleBlockSizeA: 128, Grouping: RaggedN, Gated: Halves",
      int4 + "DataType: b, ScaleBlockSizeA: 32, ScaleZeroPointA: True, Grouping: RaggedM",
      int4 + "DataType: h, ScaleBlockSizeA: 128",
      "DataType: h, DataTypeA: F4, MXBlockA: 32, Gated: Halves",
      "DataType: h, DataTypeA: F4, MXBlockA: 16, DataTypeMXSA: F8, Grouping: RaggedK",
      fp8 + "MXBlockA: [128, 128], MXBlockB: 128",
      fp8 + "MXBlockA: [128, 128], MXBlockB: 128, Grouping: RaggedN",
      fp8 + "MXBlockA: 32, MXBlockB: [16, 64], Grouping: RaggedK, TransposeA: False"};
  for (const std::string& keys : isExhaustive() ? more : std::vector<std::string>{})
    types.push_back(featureType(keys));
  for (ProblemType& type : types) {
    for (DataType* data :
         {&type.a.stored, &type.a.multiplied, &type.b.stored, &type.b.multiplied}) {
      if (*data == DataType::F8 && target.architecture == "gfx942") *data = DataType::F8Fnuz;
    }
  }
  return types;
}

std::vector<Sample> drawnForFeatures(Dice& dice, const Family& family, const Target& target,
                                     const std::vector<ProblemType>& types, int64_t largestTile) {
  std::vector<Sample> samples;
  for (const ProblemType& type : types) {
    // A family that can multiply the type builds these.
    const Parameters plain{{"MatrixInstruction", IntList{16, 16, 16, 1, 1, 1, 1, 2, 2}},
                           {"WavefrontSize", target.waveSize}};
    if (std::holds_alternative<Rejection>(family.build(plain, type, target))) continue;
    auto sample = drawnForFeatures(dice, family, target, type, largestTile);
    if (!sample) throw Error("no small {} kernel was drawn for {}", family.name, textOf(type));
    samples.push_back(std::move(*sample));
  }
  return samples;
}

std::vector<Case> edgeCasesWithin(const Sample& sample, double products) {
  const Recipe& recipe = sample.recipe;
  const std::array<int, 3>& tile = recipe.multiply().tile;
  std::vector<Case> cases = edgeCasesOf(recipe, sample.type, std::clamp(sample.units, 1, 3));
  std::erase_if(cases, [&](const Case& subject) {
    const Shape& shape = subject.shape;
    const int64_t groupsAlongK = sample.type.grouping == Grouping::RaggedK ? shape.batch : 1;
    const int64_t tilesK = tilesKOf(recipe, shape.k / groupsAlongK) + recipe.splits();
    return tileCountOf(recipe, slotsOf(recipe, shape)) * static_cast<double>(tilesK) * tile[0] *
               tile[1] * tile[2] >
           products;
  });
  return cases;
}

void checkFeatures(const Platform& platform, const std::vector<Sample>& samples,
                   const std::function<void(const std::string& fault)>& report) {
  const bool isGpu = platform.device().info().target.backend == Backend::Cuda;
  const Platform host = Platform::on(openDevice({}));
  Bench bench = benchOn(isGpu ? platform : host);
  const CompiledKernels kernels = platform.compile(samples);
  for (const Sample& sample : samples) {
    const std::string name =
        fmt::format("{}: {} in {}", platform.target().architecture,
                    featureWords(sample.type, Activation::None), textOf(sample));
    if (sample.cases.empty()) report(name + " has no cases");
    try {
      const LoadedRecipe loaded = platform.load(sample, kernels);
      for (const Case& subject : sample.cases) {
        for (const CheckInputs inputs : {CheckInputs::Integers, CheckInputs::Random}) {
          const OnExactCopies copying(platform, loaded,
                                      withCapacity(withCheckInputs(subject, inputs)));
          const auto wrong =
              isGpu ? bench.check(loaded, subject, inputs) : bench.check(copying, subject, inputs);
          bench.forget();
          const std::string fault = takeSimulatorFault() + wrong.value_or("");
          report(fault.empty() ? ""
                               : fmt::format("{}\nat {}, {}", name, describeEdge(subject), fault));
        }
      }
    } catch (const Error& error) {
      bench.forget();
      report(fmt::format("{}\n{}", name, error.what()));
    }
  }
}

}  // namespace gemmtune::test
