// hipBLASLt's matmul.
#include <cstdlib>

#include "runtime/gpu_shim/request.h"
#include "runtime/rocblas/descriptors.h"
#include "runtime/rocblas/exports.h"
#include "runtime/shim/settings.h"

namespace gemmtune {
namespace {

constexpr size_t kAlgorithmBytes = 24;
static_assert(kAlgorithmBytes <= sizeof(VendorAlgorithm));

// Translates a hipblasComputeType_t. ROCm 5 had other numbers, which are all unknown here.
Compute computeOfHipblas(int computeType) {
  enum { F32 = 2, FastTf32 = 6, F64 = 7, I32 = 9 };
  static const bool isOverridden = std::getenv("HIPBLASLT_OVERRIDE_COMPUTE_TYPE_XF32") != nullptr;
  switch (computeType) {
    case F32:
      return Compute::F32;
    case FastTf32:
      return isOverridden ? Compute::Unknown : Compute::Tf32;
    case F64:
      return Compute::F64;
    case I32:
      return Compute::I32;
    default:
      return Compute::Unknown;
  }
}

bool serveMatmul(const Vendor& vendor, const LtArguments& arguments) {
  LtDescriptors descriptors{};
  if (const PassOnReason passOnReason = recallDescriptors(arguments, descriptors)) {
    notePassedOn(vendor, passOnReason);
    return false;
  }
  const LtOperation& operation = descriptors.operation;
  const int64_t k = operation.opA == kRocmPlain ? descriptors.a.columns : descriptors.a.rows;
  return serveIfWanted(vendor, descriptors.d.rows, descriptors.d.columns, k, [&](Request& request) {
    if (arguments.handle == nullptr) return "its handle is invalid";
    request.stream = arguments.stream;
    request.setWorkspace(arguments.workspace, arguments.workspaceBytes);
    request.setAlgorithm(arguments.algorithm, kAlgorithmBytes);
    request.route.settings[gpu_setting::kComputeType] = operation.computeType;
    return describe(arguments, descriptors, kRocmPlain, computeOfHipblas(operation.computeType),
                    request.call);
  });
}

}  // namespace

GEMMTUNE_EXPORT(NoOtherFunctions, hipblasLtMatmul, (GEMMTUNE_LT_PARAMETERS),
                serveOrPassOn(
                    routine, caller,
                    [&](const auto& binding) {
                      return serveMatmul(binding.vendor, {GEMMTUNE_LT_ARGUMENTS});
                    },
                    GEMMTUNE_LT_ARGUMENTS))

}  // namespace gemmtune
