#include "simulator/wgmma_model.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <string_view>

#include "simulator/cluster.h"

namespace gemmtune::test::simulation {
namespace {

using Type = Wgmmas::Type;
using Operand = Wgmmas::Operand;

constexpr int kGroupWarps = 4;
constexpr int kWarpRows = 16;
constexpr int kDepthBytes = 32;
constexpr int kMostColumns = 256;
constexpr uint32_t kSignallingNan = 0x7FA5A5A5;

std::atomic<bool> sumsAreExact = false;

constexpr std::array<std::string_view, 7> kTypeNames{"f16", "bf16", "tf32", "s8",
                                                     "u8",  "e4m3", "e5m2"};

int elementBytesOf(Type type) { return type == Type::TF32 ? 4 : type <= Type::BF16 ? 2 : 1; }
bool isInteger(Type type) { return type == Type::S8 || type == Type::U8; }
bool isFloat8(Type type) { return type == Type::E4M3 || type == Type::E5M2; }

float smallFloat(unsigned bits, int exponentBits, int mantissaBits, bool hasInfinity) {
  const int topExponent = (1 << exponentBits) - 1, topMantissa = (1 << mantissaBits) - 1;
  const int exponent = static_cast<int>(bits >> mantissaBits) & topExponent;
  const int mantissa = static_cast<int>(bits) & topMantissa;
  float value =
      std::ldexp(static_cast<float>(exponent == 0 ? mantissa : mantissa + topMantissa + 1),
                 std::max(exponent, 1) - topExponent / 2 - mantissaBits);
  if (exponent == topExponent && (hasInfinity || mantissa == topMantissa)) {
    value = mantissa == 0 ? std::numeric_limits<float>::infinity() : std::nanf("");
  }
  return bits >> (exponentBits + mantissaBits) != 0 ? -value : value;
}

// The value of each bit pattern of a type that has 8 or 16 bits.
const float* valuesOf(Type type) {
  static const auto tables = [] {
    std::array<std::vector<float>, kTypeNames.size()> all;
    const auto add = [&](Type to, float value) { all[static_cast<size_t>(to)].push_back(value); };
    for (unsigned bits = 0; bits < 1 << 16; ++bits) {
      add(Type::F16, smallFloat(bits, 5, 10, true));
      add(Type::BF16, std::bit_cast<float>(bits << 16));
    }
    for (unsigned bits = 0; bits < 1 << 8; ++bits) {
      add(Type::S8, static_cast<int8_t>(bits));
      add(Type::U8, static_cast<float>(bits));
      add(Type::E4M3, smallFloat(bits, 4, 3, false));
      add(Type::E5M2, smallFloat(bits, 5, 2, true));
    }
    return all;
  }();
  return tables[static_cast<size_t>(type)].data();
}

// Gives the types, sizes and majorness that a wgmma's text says.
std::array<Operand, 2> operandsOf(const SimulatedWgmma& given) {
  const std::string_view name = given.name, modes = given.modes;
  const auto typeAt = [&](size_t first, size_t end) {
    const auto* found = std::ranges::find(kTypeNames, name.substr(first, end - first));
    if (found == kTypeNames.end()) fault("wgmma has no form {}", name);
    return static_cast<Type>(found - kTypeNames.begin());
  };
  const size_t dotOfB = name.rfind('.'), dotOfA = name.rfind('.', dotOfB - 1);
  Operand a{.type = typeAt(dotOfA + 1, dotOfB), .rows = kWarpRows};
  Operand b{.type = typeAt(dotOfB + 1, name.size()), .rows = 2 * given.count};
  const bool integers = isInteger(a.type);
  const bool agree =
      a.type == b.type || (integers && isInteger(b.type)) || (isFloat8(a.type) && isFloat8(b.type));
  if (!agree || b.rows > kMostColumns || b.rows % (integers && b.rows > 32 ? 16 : 8) != 0 ||
      name.substr(0, dotOfA) != fmt::format("m64n{}k{}.{}", b.rows,
                                            kDepthBytes / elementBytesOf(a.type),
                                            integers ? "s32" : "f32")) {
    fault("wgmma has no form {} with {} accumulators", name, given.count);
  }

  // Floats have imm-scale-a and -b. 16-bit ones then have imm-trans-a, unless A is in registers,
  // and imm-trans-b.
  const std::string_view scales = integers ? "" : ", 1, 1";
  constexpr size_t kPerMode = std::string_view(", 0").size();
  const size_t transposes = elementBytesOf(a.type) != 2 ? 0 : given.registersOfA != nullptr ? 1 : 2;
  if (!modes.starts_with(scales) || modes.size() != scales.size() + kPerMode * transposes) {
    fault("wgmma {} cannot end with \"{}\"", name, modes);
  }
  a.isMnMajor = transposes == 2 && modes[modes.size() - 1 - kPerMode] == '1';
  b.isMnMajor = transposes > 0 && modes.back() == '1';
  return {a, b};
}

// A's four registers go down the rows first, in eights, and then along K.
void readRegisters(const Operand& operand, unsigned char* to) {
  for (int lane = 0; lane < Wgmmas::kLanes; ++lane) {
    for (int word = 0; word < 4; ++word) {
      std::memcpy(to + (lane / 4 + word % 2 * 8) * kDepthBytes + word / 2 * 16 + lane % 4 * 4,
                  operand.registers[lane] + word, 4);
    }
  }
}

// In units of 16 bytes, the canonical layouts of (rows, K) with the 128-byte swizzle are
// ((8, m), 2) : ((8, SBO), 1) if K-major, and ((8, m), (8, 2)) : ((1, LBO), (8, SBO)) if MN-major.
void readShared(const Operand& operand, unsigned char* to) {
  const auto field = [&](int bit) {
    return static_cast<unsigned>(operand.descriptor >> bit & 0x3FFF) * 16;
  };
  const unsigned start = field(0), leading = field(16), stride = field(32);
  constexpr uint64_t kFields = 0x3FFF'3FFF'3FFF;
  if ((operand.descriptor & ~kFields) != uint64_t{1} << 62 || start % 1024 >= 128) {
    fault("the descriptor {:#x} is not of whole atoms with the 128-byte swizzle",
          operand.descriptor);
  }
  const Block& block = *runningLane->block;
  const auto chunkAt = [&](unsigned offset) {
    return block.at(swizzled128(start + offset), 16, 16, "a wgmma's operand");
  };
  for (int index = 0; index < operand.rows; index += operand.isMnMajor ? 8 : 1) {
    const unsigned row = operand.firstRow + index;
    unsigned char* const line = to + index * kDepthBytes;
    if (!operand.isMnMajor) {
      std::memcpy(line, chunkAt(row / 8 * stride + row % 8 * 128), 16);
      std::memcpy(line + 16, chunkAt(row / 8 * stride + row % 8 * 128 + 16), 16);
      continue;
    }
    for (int k = 0; k < kDepthBytes / 2; ++k) {
      const char* const chunk =
          chunkAt(row / 64 * leading + row % 64 * 2 + k / 8 * stride + k % 8 * 128);
      for (int i = 0; i < 8; ++i) std::memcpy(line + i * kDepthBytes + 2 * k, chunk + 2 * i, 2);
    }
  }
}

void readOperand(const Operand& operand, unsigned char* to) {
  operand.registers[0] != nullptr ? readRegisters(operand, to) : readShared(operand, to);
}

// Reads the operand again, and gives its values with K as the slower index.
void decodeOperand(const Operand& operand, float* values) {
  std::array<unsigned char, kMostColumns * kDepthBytes> bytes;
  readOperand(operand, bytes.data());
  if (std::memcmp(bytes.data(), operand.atStart.data(), operand.atStart.size()) != 0) {
    fault("{} changed while a wgmma read it",
          operand.registers[0] != nullptr ? "a register" : "shared memory");
  }
  const auto decodeAll = [&]<typename Bits>(Bits bits, const auto& valueOf) {
    const unsigned char* from = bytes.data();
    for (int row = 0; row < operand.rows; ++row) {
      for (size_t k = 0; k < kDepthBytes / sizeof bits; ++k, from += sizeof bits) {
        std::memcpy(&bits, from, sizeof bits);
        values[k * operand.rows + row] = valueOf(bits);
      }
    }
  };
  const auto lookUp = [table = valuesOf(operand.type)](unsigned bits) { return table[bits]; };
  if (operand.type == Type::TF32) {
    decodeAll(uint32_t{}, [](uint32_t bits) { return std::bit_cast<float>(bits & 0xFFFFE000); });
  } else if (elementBytesOf(operand.type) == 2) {
    decodeAll(uint16_t{}, lookUp);
  } else {
    decodeAll(uint8_t{}, lookUp);
  }
}

// One instruction's sum of integer products is exact as a float. With fp8, tensor cores keep only
// about 14 bits of the sums that they are given.
void multiplyOperands(const Operand& a, const Operand& b, uint32_t* sums) {
  using Floats = float __attribute__((vector_size(16)));
  using Integers = int32_t __attribute__((vector_size(16)));
  using Words = uint32_t __attribute__((vector_size(16)));
  constexpr int kRowsAtOnce = 4;
  std::array<float, kWarpRows * kDepthBytes> valuesOfA;
  thread_local std::array<float, kMostColumns * kDepthBytes> valuesOfB;
  decodeOperand(a, valuesOfA.data());
  decodeOperand(b, valuesOfB.data());
  const int depth = kDepthBytes / elementBytesOf(a.type), columns = b.rows;
  const bool integers = isInteger(a.type);
  const uint32_t kept = integers ? 0 : isFloat8(a.type) && !sumsAreExact ? ~0x3FFU : ~0U;
  for (int row = 0; row < kWarpRows; row += kRowsAtOnce) {
    for (int column = 0; column < columns; column += 4) {
      const auto before = [&](int i) {
        Words words;
        std::memcpy(&words, sums + (row + i) * columns + column, sizeof words);
        return words;
      };
      const auto first = [&](int i) { return std::bit_cast<Floats>(before(i) & kept); };
      const auto store = [&](int i, Floats sum) {
        const Words words =
            integers ? before(i) + std::bit_cast<Words>(__builtin_convertvector(sum, Integers))
                     : std::bit_cast<Words>(sum);
        std::memcpy(sums + (row + i) * columns + column, &words, sizeof words);
      };
      Floats sum0 = first(0), sum1 = first(1), sum2 = first(2), sum3 = first(3);
      const float* ofA = &valuesOfA[row];
      const float* ofB = &valuesOfB[column];
      for (int k = 0; k < depth; ++k, ofA += kWarpRows, ofB += columns) {
        Floats line;
        std::memcpy(&line, ofB, sizeof line);
        sum0 += ofA[0] * line;
        sum1 += ofA[1] * line;
        sum2 += ofA[2] * line;
        sum3 += ofA[3] * line;
      }
      store(0, sum0);
      store(1, sum1);
      store(2, sum2);
      store(3, sum3);
    }
  }
}

// Swaps the registers' contents with the values. A lane has two adjacent columns of each eight, in
// two rows that are 8 apart.
void swapAccumulators(const std::array<void*, Wgmmas::kLanes>& registers, int columns,
                      uint32_t* values) {
  for (int lane = 0; lane < Wgmmas::kLanes; ++lane) {
    auto* own = static_cast<char*>(registers[lane]);
    for (int pair = 0; pair < columns / 4; ++pair, own += sizeof(uint64_t)) {
      uint32_t* const held =
          values + (lane / 4 + pair % 2 * 8) * columns + pair / 2 * 8 + lane % 4 * 2;
      uint64_t both = 0;
      std::memcpy(&both, own, sizeof both);
      std::memcpy(own, held, sizeof both);
      std::memcpy(held, &both, sizeof both);
    }
  }
}

const SimulatedWgmma& wgmmaOf(void* const* lanes, int lane) {
  return *static_cast<const SimulatedWgmma*>(lanes[lane]);
}

}  // namespace

ExactFloat8Sums::ExactFloat8Sums() { sumsAreExact = true; }
ExactFloat8Sums::~ExactFloat8Sums() { sumsAreExact = false; }

size_t Wgmmas::takeAccumulators(void* const* lanes, int columns) {
  std::array<void*, kLanes> registers{};
  for (int lane = 0; lane < kLanes; ++lane) registers[lane] = wgmmaOf(lanes, lane).accumulators;
  auto found = std::ranges::find_if(accumulators_, [&](const Accumulators& each) {
    return each.registers == registers && each.columns == columns;
  });
  if (found == accumulators_.end()) found = accumulators_.insert(found, {registers, columns});
  if (found->inFlight++ == 0) {
    if (found->fencesWhenFinished == fences_) fault("a wgmma lacks its wgmma.fence");
    found->values.assign(static_cast<size_t>(kWarpRows) * columns, kSignallingNan);
    swapAccumulators(registers, columns, found->values.data());
  }
  return found - accumulators_.begin();
}

void Wgmmas::start(void* const* lanes) {
  const SimulatedWgmma& given = wgmmaOf(lanes, 0);
  auto [a, b] = operandsOf(given);
  for (int lane = 0; lane < kLanes; ++lane) {
    const SimulatedWgmma& own = wgmmaOf(lanes, lane);
    if (own.a != given.a || own.b != given.b || own.accumulates != given.accumulates ||
        own.count != given.count) {
      fault("a warp's lanes give a wgmma different operands");
    }
    a.registers[lane] = own.registersOfA;
  }
  a.firstRow = runningLane->number / kLanes % kGroupWarps * kWarpRows;
  a.descriptor = given.a;
  b.descriptor = given.b;
  const size_t accumulators = takeAccumulators(lanes, b.rows);
  Product& product =
      products_.emplace_back(Product{a, b, accumulators, given.accumulates, committed_});
  for (Operand* operand : {&product.a, &product.b}) {
    operand->atStart.resize(static_cast<size_t>(operand->rows) * kDepthBytes);
    readOperand(*operand, operand->atStart.data());
  }
  ++started_;
}

bool Wgmmas::hasDue(int pendingGroups) const {
  return !products_.empty() && products_.front().group < committed_ - pendingGroups;
}

void Wgmmas::finishDue(int pendingGroups) {
  for (; hasDue(pendingGroups); products_.erase(products_.begin())) {
    const Product& product = products_.front();
    Accumulators& sums = accumulators_[product.accumulators];
    if (!product.accumulates) std::ranges::fill(sums.values, 0);
    multiplyOperands(product.a, product.b, sums.values.data());
    if (--sums.inFlight > 0) continue;
    swapAccumulators(sums.registers, sums.columns, sums.values.data());
    if (std::ranges::count(sums.values, kSignallingNan) != std::ssize(sums.values)) {
      fault("an accumulator was written while its wgmma was in flight");
    }
    sums.fencesWhenFinished = fences_;
  }
}

void requireWholeWarpGroups(const Block& block) {
  const auto startedBy = [&](size_t warp) {
    return warp < block.warps.size() ? block.warps[warp].wgmmas.started() : 0;
  };
  for (size_t first = 0; first < block.warps.size(); first += kGroupWarps) {
    for (size_t warp = first + 1; warp < first + kGroupWarps; ++warp) {
      if (startedBy(warp) != startedBy(first)) fault("only some of a warp group came to a wgmma");
    }
  }
}

}  // namespace gemmtune::test::simulation

namespace simulation = gemmtune::test::simulation;
using simulation::runningLane;

void gemmtune_simulate_wgmma(SimulatedWgmma operands) {
  gemmtune_simulate_warp(&operands,
                         [](void* const* lanes) { runningLane->warp->wgmmas.start(lanes); });
}

void gemmtune_simulate_wgmma_fence() {
  gemmtune_simulate_warp(nullptr,
                         [](void* const* /*lanes*/) { runningLane->warp->wgmmas.fence(); });
}

void gemmtune_simulate_wgmma_commit() {
  gemmtune_simulate_warp(nullptr,
                         [](void* const* /*lanes*/) { runningLane->warp->wgmmas.commit(); });
}

void gemmtune_simulate_wgmma_await(int pendingGroups) {
  if (runningLane->warp->wgmmas.hasDue(pendingGroups)) simulation::waitUntilIdle();
  gemmtune_simulate_warp(&pendingGroups, [](void* const* lanes) {
    runningLane->warp->wgmmas.finishDue(*static_cast<const int*>(lanes[0]));
  });
}
