#include "support/matrix.h"

#include <algorithm>

#include "simulator/address_sanitizer.h"
#include "support/reserved_pages.h"

namespace gemmtune::test {
namespace {

constexpr int64_t kMarginBytes = 256;  // keeps an allocation's alignment
constexpr int64_t kLongestFilledGap = 4096;

std::byte poisonOf(DataType type) {
  if (isInteger(type)) return std::byte{0x55};
  return type == DataType::F8Fnuz || type == DataType::BF8Fnuz ? std::byte{0x80} : std::byte{0xFF};
}

}  // namespace

Matrix::Matrix(const Platform& platform, DataType type, const MatrixLayout& layout,
               Placement placement)
    : device_(platform.device()),
      partType_(partTypeOf(type)),
      parts_(partsOf(type)),
      poison_(poisonOf(type)),
      layout_(layout),
      byPointers_(placement.byPointers) {
  layout_.elementBits = bitsOf(type);
  const int64_t margin = placement.fit == Fit::Margins ? kMarginBytes : 0;
  origin_ = margin + layout_.bytesOf(placement.shift);
  int64_t length = origin_ + static_cast<int64_t>(layout_.spanBytes());
  if (margin > 0) length = roundUp(length + margin, margin);
  findWindows(length);
  if (platform.usesHostMemory()) {
    const auto pages = std::make_shared<ReservedPages>(length);
    for (const Window& window : windows_) pages->open(window.first, std::ssize(window.bytes));
    memory_ = Memory(pages, pages->data());
  } else if (length > 0) {
    memory_ = device_.allocate(length);
  }
  if (byPointers_ && layout_.batches > 0) makePointers();
}

void* Matrix::address() const { return byPointers_ ? pointers_.get() : memory_.get() + origin_; }

void Matrix::upload() {
  for (const auto& [first, bytes] : windows_) {
    device_.write(memory_.get() + first, bytes.data(), std::ssize(bytes));
  }
}

void Matrix::download() {
  for (auto& [first, bytes] : windows_) {
    device_.read(bytes.data(), memory_.get() + first, std::ssize(bytes));
  }
}

void Matrix::setGapsAddressable(bool addressable) const {
  if (!hasAddressSanitizer()) return;
  for (const auto& [first, bytes] : windows_) {
    setAddressable(memory_.get() + first, bytes.size(), addressable);
  }
  if (layout_.rows == 0) return;
  const int64_t columnBytes = layout_.bytesOf((layout_.rows - 1) * layout_.strides.element + 1);
  for (int64_t batch = 0; batch < layout_.batches; ++batch) {
    for (int64_t column = 0; column < layout_.columns; ++column) {
      setAddressable(memory_.get() + offsetOf({0, column, batch}), columnBytes, true);
    }
  }
}

std::vector<std::byte> Matrix::bytes() const {
  std::vector<std::byte> all;
  for (const Window& window : windows_) {
    all.insert(all.end(), window.bytes.begin(), window.bytes.end());
  }
  return all;
}

bool Matrix::isPoisonBetweenElements() const {
  Matrix gaps = *this;
  if (layout_.rows > 0) {
    const bool adjacent = layout_.strides.element == 1;
    const int64_t run = adjacent ? layout_.rows : 1;
    gaps.layout_.rows /= run;
    gaps.forEach([&](Spot spot) {
      if (spot.part == 0) std::fill_n(gaps.placeOf(spot), layout_.bytesOf(run), poison_);
    });
  }
  return std::ranges::all_of(gaps.windows_, [&](const Window& window) {
    return std::ranges::count(window.bytes, poison_) == std::ssize(window.bytes);
  });
}

// Batches that are given by pointers lie backwards, so that going by the stride shows.
int64_t Matrix::offsetOf(Spot spot) const {
  const Strides& strides = layout_.strides;
  const int64_t batch = byPointers_ ? layout_.batches - 1 - spot.batch : spot.batch;
  const int64_t element =
      spot.row * strides.element + spot.column * strides.ld + batch * strides.batch;
  return origin_ + layout_.bytesOf(element) +
         (spot.part == 0 ? 0 : layout_.bytesOf(spot.part) / parts_);
}

std::byte* Matrix::placeOf(Spot spot) const {
  const int64_t offset = offsetOf(spot);
  const Window& window = windows_.size() == 1
                             ? windows_[0]
                             : std::ranges::upper_bound(windows_, offset, {}, &Window::first)[-1];
  return const_cast<std::byte*>(window.bytes.data()) + (offset - window.first);
}

// The columns with what lies near them.
void Matrix::findWindows(int64_t length) {
  if (length == 0) return;
  std::vector<int64_t> starts{0};
  for (int64_t batch = 0; batch < layout_.batches; ++batch) {
    for (int64_t column = 0; column < layout_.columns; ++column) {
      starts.push_back(std::min(offsetOf({0, column, batch}), length - 1));
    }
  }
  std::ranges::sort(starts);
  const int64_t reach = layout_.bytesOf(layout_.rows * layout_.strides.element) + kLongestFilledGap;
  int64_t end = -1;
  for (const int64_t start : starts) {
    if (windows_.empty() || start - kMarginBytes > end) {
      windows_.push_back({std::max<int64_t>(start - kMarginBytes, 0)});
    }
    end = std::min(start + reach, length);
    windows_.back().bytes.resize(end - windows_.back().first, poison_);
  }
}

void Matrix::makePointers() {
  std::vector<std::byte*> pointers;
  pointers.reserve(layout_.batches);
  for (int64_t batch = 0; batch < layout_.batches; ++batch) {
    pointers.push_back(memory_.get() + offsetOf({.batch = batch}));
  }
  const int64_t bytes = layout_.batches * int64_t{sizeof(void*)};
  pointers_ = device_.allocate(bytes);
  device_.write(pointers_.get(), static_cast<const void*>(pointers.data()), bytes);
}

}  // namespace gemmtune::test
