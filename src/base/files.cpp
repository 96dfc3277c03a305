#include "base/files.h"

#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>

#include "base/error.h"

namespace gemmtune {
namespace {

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, CloseFile>;

}  // namespace

std::string readFile(const std::filesystem::path& path) {
  const File file(std::fopen(path.c_str(), "rbe"));
  std::string bytes;
  std::array<char, 65536> chunk;
  while (file && !std::feof(file.get()) && !std::ferror(file.get())) {
    bytes.append(chunk.data(), std::fread(chunk.data(), 1, chunk.size(), file.get()));
  }
  if (!file || std::ferror(file.get())) {
    throw InputError("cannot read {}: {}", path.string(), std::strerror(errno));
  }
  return bytes;
}

void replaceFile(const std::filesystem::path& path, std::string_view bytes) {
  if (path.has_parent_path()) std::filesystem::create_directories(path.parent_path());
  const std::string aside = fmt::format("{}.{}.tmp", path.string(), gettid());
  const File file(std::fopen(aside.c_str(), "wbe"));
  if (!file || std::fwrite(bytes.data(), 1, bytes.size(), file.get()) != bytes.size() ||
      std::fflush(file.get()) != 0 || fsync(fileno(file.get())) != 0 ||
      std::rename(aside.c_str(), path.c_str()) != 0) {
    const int reason = errno;
    std::remove(aside.c_str());
    throw Error("cannot write {}: {}", path.string(), std::strerror(reason));
  }
}

TemporaryFolder::TemporaryFolder(const std::filesystem::path& parent) {
  std::string name = parent / "gemmtune-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) {
    throw Error("cannot make a folder in {}: {}", parent.string(), std::strerror(errno));
  }
  path_ = name;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace gemmtune
