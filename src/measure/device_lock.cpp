#include "measure/device_lock.h"

#include <fcntl.h>
#include <sys/file.h>

#include <cerrno>
#include <chrono>
#include <cstring>
#include <filesystem>
#include <thread>

#include "base/error.h"
#include "base/interrupt.h"

namespace gemmtune {

Descriptor lockDevice(const DeviceInfo& device, const std::function<void()>& waiting) {
  const auto path = std::filesystem::temp_directory_path() /
                    fmt::format("gemmtune-{}-{}.lock", getuid(), device.uniqueId);
  Descriptor file(open(path.c_str(), O_RDONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600));
  for (bool first = true; file.get() < 0 || flock(file.get(), LOCK_EX | LOCK_NB) != 0;
       first = false) {
    if (errno != EWOULDBLOCK)
      throw Error("cannot lock {}: {}", path.string(), std::strerror(errno));
    if (first) waiting();
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
    throwIfInterrupted();
  }
  return file;
}

}  // namespace gemmtune
