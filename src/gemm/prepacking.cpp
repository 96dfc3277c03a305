#include "gemm/prepacking.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "base/rounding.h"

namespace gemmtune {
namespace {

// The mark identifies the layout, so a changed layout needs a new one.
constexpr std::array<char, 8> kPrepackedMark{'\x89', 'G', 'T', 'P', 'A', 'C', 'K', '1'};

struct PrepackedHeader {
  std::array<char, 8> mark;
  int64_t type, m, k, batches;
};
static_assert(sizeof(PrepackedHeader) <= kPrepackedHeaderBytes);

int64_t paddedDepthOf(const PrepackedSizes& sizes) {
  return roundUp(sizes.k, kStripLineBytes / bytesOf(sizes.type));
}

// A strip is step after step, and a step has `Depth` adjacent elements of each row. This goes a
// line of each row at a time, so that what it reads and writes stays in L1 whichever side is
// adjacent.
template <int64_t Bytes, int64_t Depth>
void packStrips(const PrepackedSizes& sizes, const std::byte* a, int64_t rowStride,
                int64_t depthStride, std::byte* strips) {
  constexpr int64_t kLine = kStripLineBytes / Bytes;
  for (int64_t firstRow = 0; firstRow < sizes.m; firstRow += kStripRows) {
    const int64_t rows = std::min<int64_t>(kStripRows, sizes.m - firstRow);
    for (int64_t firstK = 0; firstK < sizes.k; firstK += kLine) {
      const int64_t depth = std::min(kLine, sizes.k - firstK);
      if (rows < kStripRows || depth < kLine) std::memset(strips, 0, kStripRows * kLine * Bytes);
      for (int64_t row = 0; row < rows; ++row) {
        const std::byte* const from =
            a + ((firstRow + row) * rowStride + firstK * depthStride) * Bytes;
        for (int64_t k = 0; k < depth; ++k) {
          std::memcpy(strips + ((k / Depth * kStripRows + row) * Depth + k % Depth) * Bytes,
                      from + k * depthStride * Bytes, Bytes);
        }
      }
      strips += kStripRows * kLine * Bytes;
    }
  }
}

// Returns null for a type that has no such layout. Dot-product instructions take bf16 in pairs, and
// int8 in fours.
auto stripPackerOf(DataType type) -> decltype(&packStrips<1, 1>) {
  switch (type) {
    case DataType::F64:
      return packStrips<8, 1>;
    case DataType::F32:
      return packStrips<4, 1>;
    case DataType::F16:
      return packStrips<2, 1>;
    case DataType::BF16:
      return packStrips<2, 2>;
    case DataType::I8:
      return packStrips<1, 4>;
    default:
      return nullptr;
  }
}

int64_t bytesOfStrips(const PrepackedSizes& sizes) {
  return roundUp(sizes.m, kStripRows) * paddedDepthOf(sizes) * bytesOf(sizes.type);
}

}  // namespace

PrepackedSizes prepackedSizesOf(DataType type, const Shape& shape) {
  return {type, shape.m, shape.k, shape.batch > 1 && shape.a.batch != 0 ? shape.batch : 1};
}

std::optional<std::string> whyNotPrepackable(const ProblemType& type) {
  if (type.b.prepacked) return "a prepacked B (the weight is A)";
  if (!type.a.prepacked) return std::nullopt;
  if (stripPackerOf(type.a.stored) == nullptr) {
    return fmt::format("a prepacked weight of {} (valid are fp32, fp64, fp16, bf16 and int8)",
                       nameOf(type.a.stored));
  }
  if (type.a.multiplied != type.a.stored || type.b.multiplied != type.a.stored) {
    return "a prepacked weight that is multiplied as or by another type";
  }
  if (!type.a.transposed) return "a prepacked weight that is not transposed";
  if (type.grouping == Grouping::PointerBatch) return "a prepacked weight that comes by pointers";
  if (type.grouping == Grouping::RaggedM || type.grouping == Grouping::RaggedK) {
    return "a prepacked weight that groups divide";
  }
  return std::nullopt;
}

int64_t prepackedBytes(const PrepackedSizes& sizes) {
  return kPrepackedHeaderBytes + sizes.batches * bytesOfStrips(sizes);
}

void prepack(const PrepackedSizes& sizes, const void* a, const Strides& strides, bool transposed,
             void* prepacked) {
  auto* const start = static_cast<std::byte*>(prepacked);
  const PrepackedHeader header{kPrepackedMark, static_cast<int64_t>(sizes.type), sizes.m, sizes.k,
                               sizes.batches};
  std::memset(start, 0, kPrepackedHeaderBytes);
  std::memcpy(start, &header, sizeof header);
  for (int64_t batch = 0; batch < sizes.batches && bytesOfStrips(sizes) > 0; ++batch) {
    stripPackerOf(sizes.type)(
        sizes, static_cast<const std::byte*>(a) + batch * strides.batch * bytesOf(sizes.type),
        transposed ? strides.ld : strides.element, transposed ? strides.element : strides.ld,
        start + kPrepackedHeaderBytes + batch * bytesOfStrips(sizes));
  }
}

std::optional<PrepackedSizes> sizesInHeader(const void* prepacked) {
  if (std::memcmp(prepacked, kPrepackedMark.data(), kPrepackedMark.size()) != 0)
    return std::nullopt;
  PrepackedHeader header{};
  std::memcpy(&header, prepacked, sizeof header);
  if (header.type < 0 || header.type >= std::ssize(dataTypes())) return std::nullopt;
  return PrepackedSizes{static_cast<DataType>(header.type), header.m, header.k, header.batches};
}

}  // namespace gemmtune
