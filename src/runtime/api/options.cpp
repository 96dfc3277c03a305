#include "runtime/api/options.h"

#include <algorithm>
#include <climits>

#include "base/error.h"
#include "base/text.h"

namespace gemmtune {

OpenOptions openOptionsOf(const gemmtune_options& given) {
  int64_t threads = given.threads;
  if (threads < 0) throw InputError("threads is {}", threads);
  if (const auto text = environment("GEMMTUNE_THREADS"); threads == 0 && !text.empty()) {
    threads = parseNumber<int64_t>(text).value_or(-1);
    if (threads < 0) {
      throw InputError("GEMMTUNE_THREADS is '{}', which is no count", text);
    }
  }
  return {given.device != nullptr ? std::optional(DeviceId::parse(given.device)) : std::nullopt,
          std::string(given.untuned_log != nullptr ? given.untuned_log
                                                   : environment("GEMMTUNE_UNTUNED_LOG")),
          static_cast<int>(std::min<int64_t>(threads, INT_MAX))};
}

}  // namespace gemmtune
