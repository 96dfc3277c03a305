// From logic to the content of a library file.
#pragma once

#include <filesystem>
#include <functional>
#include <vector>

#include "compile/kernel_cache.h"
#include "runtime/library_file.h"
#include "tune/observer.h"
#include "tune/plan/plan.h"

namespace gemmtune {

// What counts as proof that binaries were checked. Logic from release 0.1 could name binaries that
// no check had run, so a caller that can run the checks also demands a record in results.db.
enum class Evidence { Logic, StoredVerdict };

// Each source's kept kernels are looked for beside it, and only the binaries that were measured are
// marked as verified. Solutions that the target cannot run are left out, with a notice. `cache` is
// called only if something has to be compiled. Throws InputError if the speeds are from several
// devices.
PackedLibrary pack(const std::vector<LogicFile>& sources, const Target& target,
                   const std::function<const KernelCache&()>& cache, Observer& observer,
                   Evidence evidence = Evidence::Logic);

}  // namespace gemmtune
