#include "runtime/rocblas/descriptors.h"

#include <cstring>

#include "runtime/gpu_shim/address_table.h"
#include "runtime/rocblas/exports.h"

namespace gemmtune {
namespace {

// HIPBLASLT_DATATYPE_INVALID, which as the type of a bias stands for D's.
constexpr int32_t kNoType = 255;

// A descriptor with an unknown attribute is taken out.
constinit AddressTable<LtOperation, 2048> watchedOperations;
constinit AddressTable<LtLayout, 8192> watchedLayouts;

struct AttributeValue {
  const void* data;
  size_t bytes;

  template <typename Field>
  bool copyTo(Field& field) const {
    if (data == nullptr || bytes != sizeof field) return false;
    std::memcpy(static_cast<void*>(&field), data, bytes);
    return true;
  }
};

bool takeAttribute(LtOperation& operation, int attribute, AttributeValue value) {
  switch (attribute) {
    case 0:
      return value.copyTo(operation.opA);
    case 1:
      return value.copyTo(operation.opB);
    case 2:
      return value.copyTo(operation.epilogue);
    case 3:
      return value.copyTo(operation.bias);
    case 4:
      return value.copyTo(operation.biasType);
    case 5:
      return value.copyTo(operation.scaleA);
    case 6:
      return value.copyTo(operation.scaleB);
    case 7:
      return value.copyTo(operation.scaleC);
    case 8:
      return value.copyTo(operation.scaleD);
    case 13:
      return value.copyTo(operation.pointerMode);
    case 31:
      return value.copyTo(operation.scaleModeA);
    case 32:
      return value.copyTo(operation.scaleModeB);
    default:
      return false;
  }
}

bool takeAttribute(LtLayout& layout, int attribute, AttributeValue value) {
  switch (attribute) {
    case 0:
      return value.copyTo(layout.batch);
    case 1:
      return value.copyTo(layout.batchStride);
    case 2:
      return value.copyTo(layout.type);
    case 3:
      // hipBLASLt does not document what a matmul does with the other orders.
      return value.copyTo(layout.order) && layout.order == GEMMTUNE_COLUMN_MAJOR;
    case 4:
      return value.copyTo(layout.rows);
    case 5:
      return value.copyTo(layout.columns);
    case 6:
      return value.copyTo(layout.ld);
    default:
      return false;
  }
}

// These take the status of the vendor's function, and give it back.
template <typename Table, typename Descriptor>
int noteCreation(int status, Table& table, void* const* made, const Descriptor& fields) {
  if (status != kSuccess) return status;
  if (Descriptor* const watched = table.add(*made)) *watched = fields;
  return status;
}

template <typename Table>
int noteAttribute(int status, Table& table, void* descriptor, int attribute, AttributeValue value) {
  auto* const watched = table.find(descriptor);
  if (watched != nullptr && (status != kSuccess || !takeAttribute(*watched, attribute, value))) {
    table.remove(descriptor);
  }
  return status;
}

// Once it is destroyed, another thread may get its address.
template <typename Table>
void* forgotten(Table& table, void* descriptor) {
  table.remove(descriptor);
  return descriptor;
}

}  // namespace

PassOnReason recallDescriptors(const LtArguments& arguments, LtDescriptors& descriptors) {
  const auto recall = [](auto& table, const void* descriptor, auto& fields) {
    const auto* const watched = table.find(descriptor);
    if (watched != nullptr) fields = *watched;
    return watched != nullptr;
  };
  auto& [operation, a, b, c, d] = descriptors;
  const bool areKnown = recall(watchedOperations, arguments.operation, operation) &&
                        recall(watchedLayouts, arguments.layoutA, a) &&
                        recall(watchedLayouts, arguments.layoutB, b) &&
                        recall(watchedLayouts, arguments.layoutC, c) &&
                        recall(watchedLayouts, arguments.layoutD, d);
  if (operation.biasType == kNoType) operation.biasType = kLtTypeOfD;
  return areKnown ? nullptr : kUnknownAttribute;
}

GEMMTUNE_EXPORT(NoOtherFunctions, hipblasLtMatmulDescCreate,
                (void** operation, int computeType, int scaleType),
                noteCreation(passOn(routine, caller, operation, computeType, scaleType),
                             watchedOperations, operation,
                             LtOperation{.computeType = computeType,
                                         .scaleType = scaleType,
                                         .opA = kRocmPlain,
                                         .opB = kRocmPlain,
                                         .epilogue = kLtNoEpilogue,
                                         .biasType = kNoType}))
GEMMTUNE_EXPORT(NoOtherFunctions, hipblasLtMatmulDescSetAttribute,
                (void* operation, int attribute, const void* value, size_t bytes),
                noteAttribute(passOn(routine, caller, operation, attribute, value, bytes),
                              watchedOperations, operation, attribute, {value, bytes}))
GEMMTUNE_EXPORT(NoOtherFunctions, hipblasLtMatmulDescDestroy, (void* operation),
                passOn(routine, caller, forgotten(watchedOperations, operation)))

GEMMTUNE_EXPORT(NoOtherFunctions, hipblasLtMatrixLayoutCreate,
                (void** layout, int type, int64_t rows, int64_t columns, int64_t ld),
                noteCreation(passOn(routine, caller, layout, type, rows, columns, ld),
                             watchedLayouts, layout,
                             LtLayout{type, GEMMTUNE_COLUMN_MAJOR, rows, columns, ld, 1, 0}))
GEMMTUNE_EXPORT(NoOtherFunctions, hipblasLtMatrixLayoutSetAttribute,
                (void* layout, int attribute, const void* value, size_t bytes),
                noteAttribute(passOn(routine, caller, layout, attribute, value, bytes),
                              watchedLayouts, layout, attribute, {value, bytes}))
GEMMTUNE_EXPORT(NoOtherFunctions, hipblasLtMatrixLayoutDestroy, (void* layout),
                passOn(routine, caller, forgotten(watchedLayouts, layout)))

}  // namespace gemmtune
