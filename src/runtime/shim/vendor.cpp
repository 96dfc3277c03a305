#include <dlfcn.h>
#include <xxhash.h>

#include <filesystem>
#include <fstream>

#include "runtime/api/options.h"
#include "runtime/shim/shim.h"

namespace gemmtune {

const Vendor& vendorAt(const char* function, const void* address) {
  // It is never freed, since calls may come while the process exits.
  auto* const vendor = new Vendor{function};
  Dl_info info{};
  if (address == nullptr || dladdr(address, &info) == 0) return *vendor;
  std::error_code unknown;
  vendor->object = std::filesystem::absolute(info.dli_fname, unknown);
  // The first page has the build's id, and the size of every segment.
  std::string identity(4096, 0);
  std::ifstream(vendor->object, std::ios::binary).read(identity.data(), std::ssize(identity));
  identity += function + std::to_string(std::filesystem::file_size(vendor->object, unknown));
  // These variables make the same file run other kernels.
  for (const char* name :
       {"FLEXIBLAS", "OPENBLAS_CORETYPE", "MKL_ENABLE_INSTRUCTIONS", "MKL_CBWR", "BLIS_ARCH_TYPE",
        "ATEN_CPU_CAPABILITY", "ONEDNN_MAX_CPU_ISA", "DNNL_MAX_CPU_ISA"}) {
    if (const auto value = environment(name); !value.empty()) identity.append(name).append(value);
  }
  vendor->id = XXH3_64bits(identity.data(), identity.size());
  return *vendor;
}

}  // namespace gemmtune
