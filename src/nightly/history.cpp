#include "nightly/history.h"

#include <fmt/format.h>

#include <functional>
#include <ranges>

#include "base/error.h"
#include "store/run_record.h"

namespace gemmtune {
namespace {

namespace fs = std::filesystem;

// Visits the earlier nights, the newest first, until `visit` returns false.
void visitEarlier(const Night& night, const std::string& target, const std::string& device,
                  const std::function<bool(EarlierResults)>& visit) {
  const std::vector<fs::path> nights = finishedNights(night.folder.parent_path());
  for (const fs::path& earlier : nights | std::views::reverse) {
    if (earlier.filename() == night.folder.filename()) continue;
    for (const fs::path& output : outputsWithHistory(earlier / target)) {
      History history = readRecord<History>(output / kHistoryFile).value();
      if (!device.empty() && history.device != device) continue;
      if (!visit({output, std::move(history), earlier.filename()})) return;
    }
  }
}

std::string methodOf(const EarlierResults& earlier) {
  if (!earlier.history.method.empty()) return earlier.history.method;
  try {
    return methodOfWinners(earlier.output);
  } catch (const InputError&) {
    return "";  // a damaged store must not fail every later night
  }
}

}  // namespace

fs::path otherDeviceFolder(const fs::path& target, int number) {
  return target / fmt::format("device-{}", number);
}

std::vector<fs::path> outputsWithHistory(const fs::path& target) {
  std::vector<fs::path> outputs{target};
  for (int number = 2; exists(otherDeviceFolder(target, number)); ++number) {
    outputs.push_back(otherDeviceFolder(target, number));
  }
  std::erase_if(outputs, [](const fs::path& output) { return !exists(output / kHistoryFile); });
  return outputs;
}

std::optional<EarlierResults> earlierResults(const Night& night, const std::string& target,
                                             const std::string& device) {
  std::optional<EarlierResults> found;
  visitEarlier(night, target, device, [&](EarlierResults earlier) {
    found = std::move(earlier);
    return false;
  });
  return found;
}

EarlierResults earlierTimes(const Night& night, const std::string& target,
                            const std::string& device, const std::string& method) {
  EarlierResults found;
  size_t nights = 0;
  visitEarlier(night, target, device, [&](EarlierResults earlier) {
    const bool namesMethod = !earlier.history.method.empty();
    if (methodOf(earlier) == method) {
      if (nights++ == 0) found = std::move(earlier);
      return !namesMethod && nights < kNightsRemembered;
    }
    if (nights == 0) return true;
    // A history that names no method may span a change of method, so its older times are dropped.
    for (auto& [key, recent] : found.history.sizes) {
      if (recent.us.size() > nights)
        recent.us.erase(recent.us.begin(), recent.us.end() - static_cast<ptrdiff_t>(nights));
    }
    return false;
  });
  found.history.device = device;
  found.history.method = method;
  return found;
}

std::string methodOfWinners(const fs::path& output) {
  if (!exists(storeIn(output))) return "";
  const auto run = readRunRecord(storeIn(output), Detail::Winners);
  if (!run) return "";
  // The search runs backwards, since the sizes that were carried forward come first.
  for (const SizeRecord& size : run->sizes | std::views::reverse) {
    if (!size.method.empty()) return size.method;
  }
  return "";
}

}  // namespace gemmtune
