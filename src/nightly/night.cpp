#include "nightly/night.h"

#include <fcntl.h>
#include <fmt/chrono.h>
#include <fnmatch.h>
#include <sys/file.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cstring>

#include "base/error.h"
#include "base/files.h"
#include "base/hash.h"
#include "formats/yaml/source.h"
#include "tune/output/merge.h"

namespace gemmtune {
namespace {

namespace fs = std::filesystem;

// Nights are named 2030-01-31, then 2030-01-31.2, and so on.
struct NightName {
  std::string date;
  int number = 1;

  std::string text() const { return number == 1 ? date : fmt::format("{}.{}", date, number); }
  auto operator<=>(const NightName&) const = default;
};

// A folder that a user has renamed is no longer a night, and so is never pruned.
std::optional<NightName> nightNameOf(const fs::path& folder) {
  const std::string text = folder.filename();
  const std::string date = text.substr(0, text.find('.'));
  if (fnmatch("[0-9][0-9][0-9][0-9]-[01][0-9]-[0-3][0-9]", date.c_str(), 0) != 0)
    return std::nullopt;
  NightName name{date};
  if (text != date) std::from_chars(&text[date.size() + 1], &text[text.size()], name.number);
  return name.text() == text ? std::optional(name) : std::nullopt;
}

bool isFinished(const fs::path& night) { return exists(night / kSummaryFile); }

// The new night's name sorts last even if the clock has been set back.
fs::path nextNight(const fs::path& root) {
  NightName name{fmt::format("{:%F}", fmt::localtime(std::time(nullptr)))};
  if (const auto nights = allNights(root); !nights.empty()) {
    name = std::max(name, *nightNameOf(nights.back()));
  }
  while (exists(root / name.text())) ++name.number;
  return root / name.text();
}

}  // namespace

bool canNameTarget(const std::string& name) {
  return !name.empty() && !name.starts_with('.') && name.find('/') == name.npos &&
         name != kSlurmFolder && name != kPlanFile && name != kSummaryFile &&
         name != kNightReportFile;
}

Night Night::open(const fs::path& folder) {
  const auto plan = readRecord<NightPlan>(folder / kPlanFile);
  if (!plan) throw InputError("{} is no night: it has no {}", folder.string(), kPlanFile);
  for (const NightTarget& target : plan->targets) {
    if (canNameTarget(target.name)) continue;
    throw InputError("{} is no night: it has a target '{}'", folder.string(), target.name);
  }
  return {folder, *plan};
}

fs::path Night::configOf(const std::string& target) const { return folder / (target + ".yaml"); }

fs::path Night::outputOf(const std::string& target, int shard) const {
  return shards() == 1 ? folder / target : shardFolder(folder / target, shard, shards());
}

fs::path Night::outcomeFile(const std::string& target, int shard) const {
  return outputOf(target, shard) / "outcome.json";
}

std::vector<NightTarget> Night::targetsLeft(int shard) const {
  std::vector<NightTarget> left = plan.targets;
  std::erase_if(left, [&](const auto& target) { return exists(outcomeFile(target.name, shard)); });
  return left;
}

Descriptor lockNights(const fs::path& root, WhenLocked whenLocked) {
  const fs::path path = root / "lock";
  // NFS locks only what is open for writing.
  Descriptor file(open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
  const int operation = whenLocked == WhenLocked::Wait ? LOCK_EX : LOCK_EX | LOCK_NB;
  if (file.get() >= 0 && flock(file.get(), operation) == 0) return file;
  if (errno == EWOULDBLOCK) throw Error("another night is running in {}", root.string());
  throw Error("cannot lock {}: {}", path.string(), std::strerror(errno));
}

std::vector<fs::path> allNights(const fs::path& root) {
  std::vector<fs::path> nights;
  for (const fs::path& folder : fs::directory_iterator(root)) {
    if (nightNameOf(folder) && exists(folder / kPlanFile)) nights.push_back(folder);
  }
  std::ranges::sort(nights, {}, [](const fs::path& folder) { return *nightNameOf(folder); });
  return nights;
}

std::vector<fs::path> finishedNights(const fs::path& root) {
  std::vector<fs::path> nights = allNights(root);
  std::erase_if(nights, [](const fs::path& night) { return !isFinished(night); });
  return nights;
}

std::optional<fs::path> unfinishedNight(const fs::path& root) {
  const std::vector<fs::path> nights = allNights(root);
  if (nights.empty() || isFinished(nights.back())) return std::nullopt;
  return nights.back();
}

Night beginNight(const fs::path& root, const std::vector<fs::path>& configs, NightPlan plan,
                 bool mayResume, Observer& observer) {
  std::vector<std::string> texts;
  for (const fs::path& config : configs) {
    NightTarget& target = plan.targets.emplace_back(NightTarget{config.stem()});
    try {
      texts.push_back(readFile(config, yaml::kMaxBytes));
      target.configHash = hashOf(texts.back());
    } catch (const InputError& error) {
      texts.emplace_back();
      target.unreadable = error.what();
    }
  }

  Night night{nextNight(root), std::move(plan)};
  if (const auto folder = unfinishedNight(root); folder && mayResume) {
    const Night unfinished = Night::open(*folder);
    if (unfinished.plan.targets == night.plan.targets && unfinished.shards() == night.shards()) {
      night.folder = *folder;
      observer.notice(fmt::format("resuming the night of {}", night.name()));
    } else {
      observer.notice(
          fmt::format("the night of {} stays unfinished, as it had other configs or shards",
                      unfinished.name()));
    }
  }
  replaceFile(night.folder / kPlanFile, recordText(night.plan));
  // The configs are copied, so that editing one during the night changes nothing.
  for (size_t index = 0; index < texts.size(); ++index) {
    const NightTarget& target = night.plan.targets[index];
    if (target.unreadable.empty()) replaceFile(night.configOf(target.name), texts[index]);
  }
  return night;
}

void pointLatestAt(const Night& night, Observer& observer) {
  const fs::path latest = night.folder.parent_path() / "latest";
  const auto freeName = [&](const char* stem) {
    fs::path name = latest.parent_path() / stem;
    for (int number = 2; exists(symlink_status(name)); ++number) {
      name.replace_filename(fmt::format("{}.{}", stem, number));
    }
    return name;
  };
  const fs::path aside = freeName("latest.tmp");
  create_directory_symlink(night.folder.filename(), aside);
  // A copy that followed links has a folder here, which may be the only one of its night.
  if (exists(symlink_status(latest)) && !is_symlink(latest)) {
    const fs::path saved = freeName("latest.saved");
    rename(latest, saved);
    observer.notice(
        fmt::format("{} was no link, and is kept as {}", latest.string(), saved.string()));
  }
  rename(aside, latest);
}

}  // namespace gemmtune
