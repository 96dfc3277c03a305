#include "compile/cache_folder.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>
#include <tuple>
#include <vector>

#include "base/error.h"
#include "base/files.h"
#include "base/hash.h"
#include "base/process.h"
#include "base/text.h"

namespace gemmtune {
namespace {

constexpr size_t kHashDigits = 32;
constexpr size_t kLargestBinaryBytes = size_t{1} << 30;

std::optional<std::string> readIfPossible(const std::filesystem::path& file, size_t maxBytes) {
  try {
    return readFile(file, maxBytes);
  } catch (const InputError&) {
    return std::nullopt;
  }
}

// The folder may hold a user's files too.
bool isEntry(const std::string& name) {
  return (name.size() == kHashDigits || name.size() == 2 * kHashDigits + 1) &&
         name.find_first_not_of("0123456789abcdef.") == std::string::npos;
}

}  // namespace

uint64_t cacheLimit() {
  const std::string_view text = environment("GEMMTUNE_CACHE_MIB");
  const auto mebibytes = text.empty() ? 2048 : parseNumber<uint32_t>(text);
  if (!mebibytes)
    throw InputError("GEMMTUNE_CACHE_MIB must be a whole number of MiB, not '{}'", text);
  return uint64_t{*mebibytes} << 20;
}

std::optional<std::string> readIfIntact(const std::filesystem::path& file) {
  auto bytes = readIfPossible(file, kLargestBinaryBytes);
  return bytes && file.string().ends_with(hashOf(*bytes)) ? bytes : std::nullopt;
}

CacheFolder::CacheFolder(std::filesystem::path path, uint64_t limitBytes)
    : path_(std::move(path)), limitBytes_(limitBytes) {
  // A folder that cannot be written can still be read, and is then never pruned.
  std::error_code readOnly;
  create_directories(path_, readOnly);
  inUse_ = Descriptor(open((path_ / ".in-use").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
  flock(inUse_.get(), LOCK_SH);
}

CacheFolder::~CacheFolder() {
  if (flock(inUse_.get(), LOCK_EX | LOCK_NB) == 0) prune();
}

std::optional<std::filesystem::path> CacheFolder::find(const std::string& key) const {
  const auto hash = readIfPossible(path_ / key, kHashDigits);
  if (!hash) return std::nullopt;
  auto binary = path_ / (key + '.' + *hash);
  if (!readIfIntact(binary)) return std::nullopt;
  for (const auto& used : {path_ / key, binary}) utimensat(AT_FDCWD, used.c_str(), nullptr, 0);
  return binary;
}

std::filesystem::path CacheFolder::add(const std::string& key, std::string_view binary) const {
  const std::string hash = hashOf(binary);
  auto file = path_ / (key + '.' + hash);
  replaceFile(file, binary);
  replaceFile(path_ / key, hash);
  return file;
}

void CacheFolder::prune() const {
  constexpr uint64_t kBlockBytes = 512;
  std::vector<std::tuple<time_t, long, uint64_t, std::filesystem::path>> entries;
  std::error_code error;
  for (std::filesystem::directory_iterator file(path_, error), end; file != end;
       file.increment(error)) {
    struct stat facts{};
    if (!isEntry(file->path().filename()) || lstat(file->path().c_str(), &facts) != 0) continue;
    entries.emplace_back(facts.st_mtim.tv_sec, facts.st_mtim.tv_nsec,
                         std::max<uint64_t>(facts.st_size, facts.st_blocks * kBlockBytes), *file);
  }
  std::ranges::sort(entries, std::greater());
  uint64_t total = 0;
  for (const auto& [seconds, nanoseconds, bytes, file] : entries) {
    total += bytes;
    if (total > limitBytes_) remove(file, error);
  }
}

}  // namespace gemmtune
