#include "runtime/cublas/descriptors.h"

#include <algorithm>

#include "runtime/cublas/compute_type.h"
#include "runtime/gpu_shim/routine.h"

namespace gemmtune {
namespace {

using Field = DescriptorReader::Field;

// Releases add attributes, and have some that their headers lack. The last is 41 in cuBLAS 13.11.
constexpr int kAttributesAskedFor = 256;

constexpr int kTransposeOfA = 3;
constexpr int kRows = 2;
constexpr int kColumns = 3;

#define GEMMTUNE_FIELD(attribute, Struct, field) \
  Field { attribute, offsetof(Struct, field), sizeof(Struct::field) }

constexpr std::array kOperationFields{
    GEMMTUNE_FIELD(0, LtOperation, computeType), GEMMTUNE_FIELD(1, LtOperation, scaleType),
    GEMMTUNE_FIELD(2, LtOperation, pointerMode), GEMMTUNE_FIELD(kTransposeOfA, LtOperation, opA),
    GEMMTUNE_FIELD(4, LtOperation, opB),         GEMMTUNE_FIELD(7, LtOperation, epilogue),
    GEMMTUNE_FIELD(8, LtOperation, bias),        GEMMTUNE_FIELD(17, LtOperation, scaleA),
    GEMMTUNE_FIELD(18, LtOperation, scaleB),     GEMMTUNE_FIELD(19, LtOperation, scaleC),
    GEMMTUNE_FIELD(20, LtOperation, scaleD),     GEMMTUNE_FIELD(25, LtOperation, fastAccumulation),
    GEMMTUNE_FIELD(26, LtOperation, biasType),   GEMMTUNE_FIELD(31, LtOperation, scaleModeA),
    GEMMTUNE_FIELD(32, LtOperation, scaleModeB),
};

constexpr std::array kLayoutFields{
    GEMMTUNE_FIELD(0, LtLayout, type),        GEMMTUNE_FIELD(1, LtLayout, order),
    GEMMTUNE_FIELD(kRows, LtLayout, rows),    GEMMTUNE_FIELD(kColumns, LtLayout, columns),
    GEMMTUNE_FIELD(4, LtLayout, ld),          GEMMTUNE_FIELD(5, LtLayout, batch),
    GEMMTUNE_FIELD(6, LtLayout, batchStride),
};

}  // namespace

DescriptorReader::DescriptorReader(const VendorLibrary& library) {
  int (*createOperation)(void** operation, int computeType, int scaleType) = nullptr;
  int (*createLayout)(void** layout, int type, uint64_t rows, uint64_t columns, int64_t ld) =
      nullptr;
  int (*destroyOperation)(void* operation) = nullptr;
  int (*destroyLayout)(void* layout) = nullptr;
  library.import(createOperation, "cublasLtMatmulDescCreate");
  library.import(destroyOperation, "cublasLtMatmulDescDestroy");
  library.import(operation_.get, "cublasLtMatmulDescGetAttribute");
  library.import(createLayout, "cublasLtMatrixLayoutCreate");
  library.import(destroyLayout, "cublasLtMatrixLayoutDestroy");
  library.import(layout_.get, "cublasLtMatrixLayoutGetAttribute");
  constexpr int kFloat = 0;
  if (void* fresh = nullptr; createOperation(&fresh, kCublasCompute32F, kFloat) == kSuccess) {
    operation_.learn(fresh, kOperationFields);
    destroyOperation(fresh);
  }
  if (void* fresh = nullptr; createLayout(&fresh, kFloat, 1, 1, 1) == kSuccess) {
    layout_.learn(fresh, kLayoutFields);
    destroyLayout(fresh);
  }
}

void DescriptorReader::Kind::learn(void* fresh, std::span<const Field> wanted) {
  for (int attribute = 0; attribute < kAttributesAskedFor; ++attribute) {
    size_t bytes = 0;
    if (get(fresh, attribute, nullptr, 0, &bytes) != kSuccess) continue;
    const auto field = std::ranges::find(wanted, attribute, &Field::attribute);
    if (field != wanted.end()) {
      if (field->bytes != bytes) return;
      fields.push_back(*field);
      continue;
    }
    Default& other = others.emplace_back(Default{attribute, bytes});
    if (bytes > sizeof other.value ||
        get(fresh, attribute, other.value.data(), bytes, &bytes) != kSuccess) {
      return;
    }
  }
  isUnderstood = !fields.empty();
}

bool DescriptorReader::Kind::read(void* descriptor, void* fieldsOf) const {
  size_t written = 0;
  const auto isRead = [&](const Field& field) {
    return get(descriptor, field.attribute, static_cast<char*>(fieldsOf) + field.offset,
               field.bytes, &written) == kSuccess;
  };
  const auto isUntouched = [&](const Default& other) {
    decltype(other.value) value{};
    return get(descriptor, other.attribute, value.data(), other.bytes, &written) == kSuccess &&
           value == other.value;
  };
  return isUnderstood && std::ranges::all_of(fields, isRead) &&
         std::ranges::all_of(others, isUntouched);
}

std::optional<std::array<int64_t, 3>> DescriptorReader::sidesOf(
    const LtArguments& arguments) const {
  const auto get = [](const Kind& kind, void* descriptor, int attribute, auto& value) {
    size_t written = 0;
    return descriptor != nullptr &&
           kind.get(descriptor, attribute, &value, sizeof value, &written) == kSuccess;
  };
  int32_t opA = 0;
  std::array<int64_t, 3> sides{};
  const bool isRead =
      get(operation_, arguments.operation, kTransposeOfA, opA) &&
      get(layout_, arguments.layoutD, kRows, sides[0]) &&
      get(layout_, arguments.layoutD, kColumns, sides[1]) &&
      get(layout_, arguments.layoutA, opA == kCublasPlain ? kColumns : kRows, sides[2]);
  return isRead ? std::optional(sides) : std::nullopt;
}

PassOnReason DescriptorReader::read(const LtArguments& arguments,
                                    LtDescriptors& descriptors) const {
  auto& [operation, a, b, c, d] = descriptors;
  if (arguments.layoutB == nullptr || arguments.layoutC == nullptr) return "a layout is null";
  // An attribute that an older release lacks counts as 0, except for the bias's type.
  operation = {.biasType = kLtTypeOfD};
  const bool isShared = arguments.layoutC == arguments.layoutD;
  const bool isRead = operation_.read(arguments.operation, &operation) &&
                      layout_.read(arguments.layoutA, &a) && layout_.read(arguments.layoutB, &b) &&
                      layout_.read(arguments.layoutD, &d) &&
                      (isShared || layout_.read(arguments.layoutC, &c));
  if (isShared) c = d;
  return isRead ? nullptr : kUnknownAttribute;
}

}  // namespace gemmtune
