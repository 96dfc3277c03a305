#include "runtime/api/kernel_table.h"

#include <algorithm>
#include <array>
#include <bit>

#include "device/forks.h"

namespace gemmtune {
namespace {

// Returns words whose first bytes are the number 1 in that type.
std::array<uint64_t, 2> bitsOfOne(DataType compute) {
  if (isInteger(compute)) return {1};
  if (compute == DataType::F16) return {0x3c00};
  if (compute == DataType::BF16) return {0x3f80};
  if (compute == DataType::F64 || compute == DataType::ComplexF64) {
    return {std::bit_cast<uint64_t>(1.0)};
  }
  return {std::bit_cast<uint32_t>(1.0F)};
}

bool hasInstructionsOf(Device& device, const Recipe& recipe) {
  const std::string& extension = recipe.preconditions.extension;
  return extension.empty() || device.enable(extension);
}

// For a kernel with more epilogue ops than the call needs, this supplies operands that make the
// extra ops do nothing. It also makes the choices that the kernel leaves to each call.
void complete(CallEpilogue& epilogue, const ProblemType& has, const ProblemType& needed,
              const void* one) {
  for (const EpilogueOperand& operand : kEpilogueOperands) {
    const EpilogueOp& op = *operand.op;
    if (has.has(op) && epilogue[operand.buffer] == nullptr) epilogue[operand.buffer] = one;
    if (op.form == EpilogueOp::Form::Side && has.settingOf(op) != needed.settingOf(op)) {
      epilogue.alongN = needed.settingOf(op) == static_cast<int>(VectorSide::N);
    }
  }
  for (const DataType bias : needed.epilogue.biasTypes) {
    const DataTypeList& taken = has.epilogue.biasTypes;
    epilogue.biasType = static_cast<int>(std::ranges::find(taken, bias) - taken.begin());
  }
}

}  // namespace

KernelTable::KernelTable(const LibraryFile& file, size_t problem, const Context& context,
                         Device& device)
    : file_(file), problem_(problem), context_(context), device_(device) {
  PackedProblem packed = file.problem(problem);
  slots_ = std::vector<Slot>(packed.solutions.size());
  std::vector<Solution> usable;
  byPositionInFile_.resize(packed.solutions.size());
  for (size_t position = 0; position < packed.solutions.size(); ++position) {
    PackedSolution& solution = packed.solutions[position];
    if (!hasInstructionsOf(device, solution.recipe)) continue;
    if (!solution.verified) {
      holdsBackUnverified_ = true;
      continue;
    }
    slots_[usable.size()].positionInFile = position;
    byPositionInFile_[position] = usable.size();
    usable.push_back(std::move(solution));
  }
  std::erase_if(packed.entries,
                [&](const TunedSize& entry) { return !byPositionInFile_.at(entry.solution); });
  for (TunedSize& entry : packed.entries) entry.solution = *byPositionInFile_[entry.solution];
  chooser_.emplace(packed.type, std::move(usable), std::move(packed.entries), device.info());

  if (std::ranges::none_of(kEpilogueOperands, [&](const EpilogueOperand& operand) {
        return operand.op->canDoNothing && packed.type.settingOf(*operand.op) == 1;
      })) {
    return;
  }
  context.within([&] {
    context.despiteCapture([&] {
      const auto bits = bitsOfOne(packed.type.compute);
      one_ = device.allocate(sizeof bits);
      device.write(one_.get(), bits.data(), sizeof bits);
    });
  });
}

const LoadedRecipe& KernelTable::loaded(size_t solution) const {
  Slot& slot = slots_[solution];
  if (slot.ready) return *slot.loaded;
  const auto lock = lockAgainstForks();
  if (slot.ready) return *slot.loaded;
  context_.despiteCapture([&] {
    slot.loaded.emplace(device_, recipeOf(solution), file_.binaries(problem_, slot.positionInFile));
  });
  slot.ready = true;
  return *slot.loaded;
}

void KernelTable::run(size_t solution, const ProblemKey& problemKey, Call& call) const {
  const ProblemType& has = file_.types()[problem_];
  if (has.hasEpilogue()) complete(call.epilogue, has, problemKey.type, one_.get());
  loaded(solution).run(call);
}

}  // namespace gemmtune
