// Imported sizes as a config, or as its fragments.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "formats/logs/tally.h"

namespace gemmtune::logs {

struct SizesOfKind {
  Kind kind;
  std::vector<RankedSize> sizes;
};

// The kinds are in the order of their first sizes.
std::vector<SizesOfKind> byKind(std::span<const RankedSize> sizes);

// Returns text such as "TN", by the transposes alone.
std::string layoutName(const ProblemType& type);
// Returns text such as "fp16 TN bias+gelu".
std::string describe(const Kind& kind);

// Returns whether sizes that read C take most of the time. They decide the header's beta, and each
// of the others gives its own.
bool mostlyReadC(std::span<const RankedSize> sizes);

// These have the indentation of the fragments in boiler/, types/ and problems/.
std::string headerText(bool readsC);
std::string typeText(const ProblemType& type);
std::string sizesText(const SizesOfKind& group, bool headerReadsC);

// It searches the shipped spaces of the level.
std::string configText(std::span<const RankedSize> sizes, std::string_view level);

// Returns nothing if a config can ask for the type, and there are kernels for it.
std::optional<std::string> whyUntunable(const ProblemType& type);

}  // namespace gemmtune::logs
