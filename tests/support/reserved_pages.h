#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <cstddef>
#include <cstdint>

#include "base/error.h"
#include "base/rounding.h"

namespace gemmtune::test {

// Addresses that end at an unmapped page. Touching any of them faults until it is opened.
class ReservedPages {
 public:
  explicit ReservedPages(int64_t bytes)
      : length_(roundUp(bytes, page_) + 2 * page_),
        mapping_(static_cast<std::byte*>(
            mmap(nullptr, length_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0))),
        data_(mapping_ + length_ - page_ - bytes) {
    if (mapping_ == MAP_FAILED) throw OutOfMemory("cannot reserve {} bytes of addresses", bytes);
  }
  ~ReservedPages() { munmap(mapping_, length_); }
  ReservedPages(const ReservedPages&) = delete;
  ReservedPages& operator=(const ReservedPages&) = delete;

  std::byte* data() const { return data_; }

  void open(int64_t offset, int64_t bytes) const {
    const int64_t first = data_ - mapping_ + offset;
    const int64_t firstPage = first / page_ * page_;
    if (mprotect(mapping_ + firstPage, first + bytes - firstPage, PROT_READ | PROT_WRITE) != 0) {
      throw OutOfMemory("cannot map {} bytes", bytes);
    }
  }

 private:
  int64_t page_ = sysconf(_SC_PAGESIZE);
  int64_t length_;
  std::byte* mapping_;
  std::byte* data_;
};

}  // namespace gemmtune::test
