// Any bytes must give an InputError, or a config that reads back as the sizes that were imported.
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <sstream>

#include "formats/config/read_config.h"
#include "formats/logs/config_text.h"
#include "formats/logs/read_log.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace gemmtune;
  std::istringstream log(std::string(reinterpret_cast<const char*>(data), size));
  logs::ImportedLogs importedLogs{.tally = logs::Tally(4), .amd = {.fnuz = size % 2 == 0}};
  try {
    logs::readLog(log, "fuzz.log", importedLogs);
  } catch (const InputError&) {
    return 0;
  }
  importedLogs.notices();
  const std::vector<logs::RankedSize> sizes = importedLogs.ranked({});
  if (sizes.empty()) return 0;
  const Config config = readConfigText("fuzz.yaml", logs::configText(sizes, "5"));
  size_t index = 0;
  for (const logs::SizesOfKind& group : logs::byKind(sizes)) {
    const Problem& problem = config.problems.at(index++);
    if (problem.type != group.kind.type) std::abort();
    for (size_t i = 0; i < group.sizes.size(); ++i) {
      if (problem.groups.at(0).sizes.at(i) != group.sizes[i].shape) std::abort();
    }
  }
  return 0;
}
