#include "measure/device_lock.h"

#include <fcntl.h>
#include <sys/utsname.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cmath>
#include <cstring>
#include <filesystem>
#include <thread>

#include "base/cores.h"
#include "base/error.h"
#include "base/interrupt.h"

namespace gemmtune {
namespace {

// TMPDIR may be one folder for a whole cluster.
std::string onThisHost(std::string_view name) {
  utsname system{};
  uname(&system);
  std::string host = system.nodename;
  std::ranges::replace(host, '/', '_');
  return fmt::format("{}-{}", host, name);
}

// A lock for each byte of a file. These locks belong to the open file, not to the process, and
// work on NFS if it is open for writing.
class ByteLocks {
 public:
  explicit ByteLocks(std::string_view name)
      : path_(std::filesystem::temp_directory_path() /
              fmt::format("gemmtune-{}-{}.lock", getuid(), name)),
        file_(open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600)) {
    if (file_.get() < 0) fail();
  }

  bool take(int byte) { return set(F_WRLCK, byte, 1); }

  // Takes all the locks or none, so that two runs cannot deadlock.
  bool takeAll(const std::vector<int>& bytes) {
    if (std::ranges::all_of(bytes, [&](int byte) { return take(byte); })) return true;
    set(F_UNLCK, 0, 0);
    return false;
  }

  Descriptor held() && { return std::move(file_); }

 private:
  bool set(int16_t type, off_t start, off_t length) {
    struct flock range{};
    range.l_type = type;
    range.l_whence = SEEK_SET;
    range.l_start = start;
    range.l_len = length;
    if (fcntl(file_.get(), F_OFD_SETLK, &range) == 0) return true;
    if (errno != EAGAIN && errno != EACCES) fail();
    return false;
  }

  [[noreturn]] void fail() const {
    throw Error("cannot lock {}: {}. TMPDIR can name another folder", path_.string(),
                std::strerror(errno));
  }

  std::filesystem::path path_;
  Descriptor file_;
};

std::optional<Descriptor> awaitDevice(const DeviceInfo& device, Seconds patience,
                                      const std::function<void()>& waiting) {
  constexpr std::chrono::milliseconds kRetryEvery(100);
  const Backend backend = device.target.backend;
  // An NVIDIA GPU's UUID needs no host, and so also holds between containers.
  ByteLocks locks(backend == Backend::Cuda ? device.uniqueId : onThisHost(device.uniqueId));
  const std::vector<int> bytes = backend == Backend::Cpu ? coresOfThisThread() : std::vector{0};
  for (bool first = true; !locks.takeAll(bytes); first = false) {
    if (patience <= Seconds::zero()) return std::nullopt;
    if (first) waiting();
    std::this_thread::sleep_for(kRetryEvery);
    patience -= kRetryEvery;
    throwIfInterrupted();
  }
  return std::move(locks).held();
}

}  // namespace

Descriptor lockDevice(const DeviceInfo& device, const std::function<void()>& waiting) {
  return awaitDevice(device, Seconds(INFINITY), waiting).value();
}

std::optional<Descriptor> lockDeviceWithin(const DeviceInfo& device, Seconds patience) {
  return awaitDevice(device, patience, [] {});
}

Descriptor bindToOwnCores(size_t count) {
  const std::vector<int> usable = coresOfThisThread();
  if (count == 0 || count >= usable.size()) return Descriptor();
  ByteLocks locks(onThisHost("cores"));
  std::vector<int> chosen;
  std::vector<int> taken;
  for (const int core : usable) {
    if (chosen.size() < count) (locks.take(core) ? chosen : taken).push_back(core);
  }
  chosen.insert(chosen.end(), taken.begin(), taken.end());
  chosen.resize(count);
  bindThreadTo(chosen);
  return std::move(locks).held();
}

}  // namespace gemmtune
