#include "optimize/saved_calls.h"

#include <cstring>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/files.h"

namespace gemmtune {

static_assert(std::is_trivially_copyable_v<CallSample>);

// The file is CBOR, which unlike JSON holds bytes, and paths in any encoding.
void saveCalls(const std::filesystem::path& file, const SavedCalls& saved) {
  const Recorded& recorded = saved.recorded;
  using nlohmann::json;
  json calls = json::array();
  for (const auto& [sample, vendor, count, microseconds, surroundings] : recorded.calls) {
    const auto* const bytes = reinterpret_cast<const uint8_t*>(&sample);
    calls.push_back({json::binary({bytes, bytes + sizeof sample}), vendor.function, vendor.object,
                     vendor.id, count, microseconds, surroundings});
  }
  std::string bytes;
  json::to_cbor({{"release", GEMMTUNE_VERSION},
                 {"program", saved.program},
                 {"lost", recorded.lost},
                 {"calls", calls}},
                bytes);
  replaceFile(file, bytes);
}

SavedCalls loadCalls(const std::filesystem::path& file) {
  using nlohmann::json;
  const auto unreadable = [&] {
    return InputError("{} is damaged, or from another release of gemmtune", file.string());
  };
  try {
    const json saved = json::from_cbor(readFile(file));
    if (saved.at("release") != GEMMTUNE_VERSION) throw unreadable();
    Recorded recorded{.lost = saved.at("lost")};
    for (const json& call : saved.at("calls")) {
      const auto& bytes = call.at(0).get_binary();
      if (bytes.size() != sizeof(CallSample)) throw unreadable();
      recorded.calls.push_back(
          {{}, {call.at(1), call.at(2), call.at(3)}, call.at(4), call.at(5), call.at(6)});
      std::memcpy(static_cast<void*>(&recorded.calls.back().sample), bytes.data(), bytes.size());
    }
    return {saved.at("program"), std::move(recorded)};
  } catch (const json::exception&) {
    throw unreadable();
  }
}

}  // namespace gemmtune
