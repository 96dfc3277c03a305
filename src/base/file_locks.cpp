// What rests on flock, which the system releases however a process ends.
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <set>
#include <thread>
#include <utility>

#include "base/error.h"
#include "base/files.h"
#include "base/hash.h"
#include "base/interrupt.h"

namespace gemmtune {
namespace {

namespace fs = std::filesystem;

// Returns whether the name still leads to that file. Opening it makes NFS ask the server.
bool stillNames(const fs::path& path, const Descriptor& file) {
  const Descriptor again(open(path.c_str(), O_RDONLY | O_NOFOLLOW | O_CLOEXEC));
  struct stat held{};
  struct stat named{};
  return fstat(file.get(), &held) == 0 && fstat(again.get(), &named) == 0 &&
         held.st_dev == named.st_dev && held.st_ino == named.st_ino;
}

Descriptor openLockFile(const fs::path& path) {
  // NFS locks only what is open for writing, so every user who shares the folder may write it.
  constexpr int kFlags = O_RDWR | O_NOFOLLOW | O_CLOEXEC;
  for (int denials = 0;;) {
    Descriptor made(open(path.c_str(), kFlags | O_CREAT | O_EXCL, 0666));
    if (made.get() >= 0) fchmod(made.get(), 0666);
    if (made.get() >= 0 || errno != EEXIST) return made;
    Descriptor found(open(path.c_str(), kFlags));
    if (found.get() >= 0 || (errno != ENOENT && errno != ESTALE && errno != EACCES)) return found;
    // The process that created the file may not have set its mode yet, so EACCES is retried.
    if (errno == EACCES && ++denials > 10) return found;
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
}

Descriptor openFolder(const fs::path& path) {
  return Descriptor(open(path.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
}

// A lock on a folder shows only on its own host, so the name says which that is.
std::string temporaryPrefix() {
  utsname system{};
  uname(&system);
  return fmt::format("gemmtune-{}-",
                     hashOf(fmt::format("{} {}", geteuid(), +system.nodename)).substr(0, 8));
}

void clearAbandoned(const fs::path& parent, const std::string& prefix) {
  static std::mutex mutex;
  static std::set<fs::path> cleared;
  if (const std::lock_guard lock(mutex); !cleared.insert(parent).second) return;
  std::error_code ignored;
  for (fs::directory_iterator entry(parent, ignored); entry != fs::directory_iterator();
       entry.increment(ignored)) {
    if (!entry->path().filename().string().starts_with(prefix)) continue;
    const Descriptor folder = openFolder(entry->path());
    struct stat found{};
    if (fstat(folder.get(), &found) == 0 && found.st_uid == geteuid() &&
        flock(folder.get(), LOCK_EX | LOCK_NB) == 0) {
      remove_all(entry->path(), ignored);
    }
  }
}

}  // namespace

FileLock::FileLock(const fs::path& path, const std::function<void()>& waiting) {
  const fs::path target = targetOfLinks(path);
  path_ = is_directory(target)
              ? target / ".gemmtune.lock"
              : target.parent_path() / ("." + target.filename().string() + ".lock");
  for (bool first = true;;) {
    file_ = openLockFile(path_);
    if (file_.get() >= 0 && flock(file_.get(), LOCK_EX | LOCK_NB) == 0) {
      // The previous holder may have removed the lock file since we opened it.
      if (stillNames(path_, file_)) return;
      continue;
    }
    if (errno != EWOULDBLOCK && errno != ESTALE) {
      throw Error("cannot lock {}: {}", path.string(), std::strerror(errno));
    }
    if (std::exchange(first, false) && waiting) waiting();
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    throwIfInterrupted();
  }
}

FileLock::~FileLock() { unlink(path_.c_str()); }

TemporaryFolder::TemporaryFolder(const fs::path& parent) {
  const std::string prefix = temporaryPrefix();
  clearAbandoned(parent, prefix);
  while (true) {
    std::string name = parent / (prefix + "XXXXXX");
    if (mkdtemp(name.data()) == nullptr) {
      throw Error("cannot make a folder in {}: {}", parent.string(), std::strerror(errno));
    }
    path_ = name;
    inUse_ = openFolder(path_);
    // Another process may clear the folder until it is locked. Where flock fails, nothing is
    // cleared.
    if (inUse_.get() >= 0) flock(inUse_.get(), LOCK_EX);
    if (exists(path_)) return;
  }
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  remove_all(path_, ignored);
}

}  // namespace gemmtune
