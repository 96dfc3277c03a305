#include "base/files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <optional>
#include <random>
#include <system_error>

#include "base/error.h"

namespace gemmtune {
namespace {

namespace fs = std::filesystem;

void throwErrnoUnless(bool succeeded) {
  if (!succeeded) throw std::system_error(errno, std::generic_category());
}

void writeWhole(int file, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = write(file, bytes.data(), bytes.size());
    throwErrnoUnless(count >= 0 || errno == EINTR);
    if (count > 0) bytes.remove_prefix(static_cast<size_t>(count));
  }
}

// Returns whether the path is where /dev/stdout and its like lead. Such a link stands for the open
// file, not for its name.
bool isOwnDescriptor(const fs::path& path) {
  std::error_code absent;
  return is_symlink(path, absent) && equivalent(path.parent_path(), "/proc/self/fd", absent);
}

// The system would let root write it, but the mode says what its owner wants.
bool isReadOnly(const fs::path& path) {
  struct stat found{};
  return stat(path.c_str(), &found) == 0 && S_ISREG(found.st_mode) &&
         ((found.st_mode & 0222) == 0 || faccessat(AT_FDCWD, path.c_str(), W_OK, AT_EACCESS) != 0);
}

void writeInPlace(const fs::path& path, std::string_view bytes, bool isRegular) {
  const Descriptor file(open(path.c_str(), O_WRONLY | O_NOCTTY | O_CLOEXEC));
  throwErrnoUnless(file.get() >= 0);
  if (!isRegular) return writeWhole(file.get(), bytes);
  // A full disk must show before the old content is touched.
  const auto size = static_cast<off_t>(bytes.size());
  throwErrnoUnless(size == 0 || fallocate(file.get(), FALLOC_FL_KEEP_SIZE, 0, size) == 0 ||
                   errno == EOPNOTSUPP);
  writeWhole(file.get(), bytes);
  throwErrnoUnless(ftruncate(file.get(), size) == 0 && fsync(file.get()) == 0);
}

bool copyPermissions(const fs::path& from, const struct stat& old, int to) {
  constexpr const char* kAccessList = "system.posix_acl_access";
  if (fchown(to, old.st_uid, old.st_gid) != 0 || fchmod(to, old.st_mode & 07777) != 0) return false;
  std::string list(65536, '\0');
  const ssize_t size = getxattr(from.c_str(), kAccessList, list.data(), list.size());
  if (size > 0) return fsetxattr(to, kAccessList, list.data(), static_cast<size_t>(size), 0) == 0;
  fremovexattr(to, kAccessList);  // the folder's default
  return true;
}

// Returns false, with the old file untouched, if no new file can stand in for it.
bool replaceByRename(const fs::path& path, std::string_view bytes,
                     const std::optional<struct stat>& old) {
  const fs::path folder = absolute(path).parent_path();
  const fs::path aside =
      folder / fmt::format(".gemmtune-{}-{:08x}.tmp", gettid(), std::random_device()());
  const mode_t mode = old ? 0600 : 0666;
  // A file without a name vanishes with a killed process. NFS has no such files.
  Descriptor file(open(folder.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, mode));
  const std::string unnamed = fmt::format("/proc/self/fd/{}", file.get());
  const bool hasName = access(unnamed.c_str(), F_OK) != 0;
  if (hasName) {
    file = Descriptor(open(aside.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, mode));
  }
  if (file.get() < 0 && old && (errno == EACCES || errno == EROFS)) return false;
  throwErrnoUnless(file.get() >= 0);
  const auto nameAs = [&](const fs::path& name) {
    return linkat(AT_FDCWD, unnamed.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) == 0;
  };
  try {
    writeWhole(file.get(), bytes);
    if (!old || copyPermissions(path, *old, file.get())) {
      throwErrnoUnless(fsync(file.get()) == 0);
      if (!hasName && !old && nameAs(path)) return true;
      throwErrnoUnless(hasName || nameAs(aside));
      if (std::rename(aside.c_str(), path.c_str()) == 0) return true;
      throwErrnoUnless(old && errno == EBUSY);  // a file that is mounted into a container
    }
  } catch (const std::system_error&) {
    unlink(aside.c_str());
    throw;
  }
  unlink(aside.c_str());
  return false;
}

}  // namespace

std::string readFile(const fs::path& path, size_t maxBytes) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_NOCTTY | O_CLOEXEC));
  std::string bytes;
  std::array<char, 65536> chunk;
  while (file.get() >= 0) {
    const ssize_t count = read(file.get(), chunk.data(), chunk.size());
    if (count == 0) return bytes;
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) break;
    bytes.append(chunk.data(), static_cast<size_t>(count));
    if (bytes.size() > maxBytes) {
      throw InputError("{} is longer than the limit of {:g} MiB", path.string(),
                       static_cast<double>(maxBytes) / (1 << 20));
    }
  }
  throw InputError("cannot read {}: {}", path.string(), std::strerror(errno));
}

fs::path targetOfLinks(const fs::path& path) {
  constexpr int kMostLinks = 40;
  fs::path target = path;
  std::error_code absent;
  for (int links = 0; is_symlink(target, absent) && !isOwnDescriptor(target); ++links) {
    if (links == kMostLinks) throw InputError("{}: {}", path.string(), std::strerror(ELOOP));
    target = target.parent_path() / read_symlink(target);
  }
  return target;
}

void replaceFile(const fs::path& path, std::string_view bytes) {
  try {
    const fs::path target = targetOfLinks(path);
    if (isOwnDescriptor(target)) {
      std::fflush(nullptr);
      return writeWhole(std::stoi(target.filename()), bytes);
    }
    if (isReadOnly(target)) throw Error("cannot write {}: it is read-only", path.string());
    std::optional<struct stat> old;
    if (struct stat found{}; stat(target.c_str(), &found) == 0) old = found;
    if (!old && target.has_parent_path()) create_directories(target.parent_path());
    const bool isRegular = !old || S_ISREG(old->st_mode);
    if (!isRegular || (old && old->st_nlink > 1) || !replaceByRename(target, bytes, old)) {
      writeInPlace(target, bytes, isRegular);
    }
  } catch (const std::system_error& error) {
    throw Error("cannot write {}: {}", path.string(), error.code().message());
  }
}

void checkOutput(const fs::path& output, std::span<const fs::path> inputs) {
  std::error_code absent;
  if (is_directory(output, absent)) {
    throw InputError("{} is a folder; the output must be a file", output.string());
  }
  if (!is_regular_file(output, absent)) return;
  for (const fs::path& input : inputs) {
    if (!equivalent(input, output, absent)) continue;
    throw InputError("{} is an input, and the output would replace it; choose another name",
                     input.string());
  }
  if (isReadOnly(output)) throw InputError("cannot write {}: it is read-only", output.string());
}

}  // namespace gemmtune
