#include "simulator/amx_model.h"

#include <ucontext.h>

#include <array>
#include <atomic>
#include <bit>
#include <cstdint>
#include <cstring>

#include "device/amx_permission.h"

namespace gemmtune::test {
namespace {

std::atomic<const char*> lastAmxFault = nullptr;

#if defined(__x86_64__)

struct TileLayout {
  uint8_t palette, startRow;
  std::array<uint8_t, 14> reserved;
  std::array<uint16_t, 16> rowBytes;
  std::array<uint8_t, 16> rows;
};
static_assert(sizeof(TileLayout) == 64);

// One thread's tiles. Its functions give the reason for a fault, or null.
class TileUnit {
 public:
  const char* configure(const void* from) {
    TileLayout wanted{};
    std::memcpy(&wanted, from, sizeof wanted);
    if (wanted.palette == 0) return release();
    if (wanted.palette != 1 || wanted.reserved != decltype(wanted.reserved){}) {
      return "ldtilecfg: an unknown palette, or a reserved byte that is not zero";
    }
    for (size_t tile = 0; tile < wanted.rows.size(); ++tile) {
      const int rows = wanted.rows[tile];
      const int bytes = wanted.rowBytes[tile];
      if (rows > (tile < tiles_.size() ? 16 : 0) || bytes > 64 || (rows == 0) != (bytes == 0)) {
        return "ldtilecfg: a tile's shape is not valid";
      }
    }
    release();
    layout_ = wanted;
    return nullptr;
  }

  const char* storeConfiguration(void* to) const {
    std::memcpy(to, &layout_, sizeof layout_);
    return nullptr;
  }

  const char* release() {
    *this = {};
    return nullptr;
  }

  const char* zero(int tile) {
    if (!isUsable(tile)) return kUnusable;
    tiles_[tile] = {};
    return nullptr;
  }

  const char* load(int tile, const char* from, int64_t stride) {
    if (const char* fault = zero(tile)) return fault;
    for (int row = 0; row < layout_.rows[tile]; ++row) {
      std::memcpy(&tiles_[tile][row], from + row * stride, layout_.rowBytes[tile]);
    }
    return nullptr;
  }

  const char* store(int tile, char* to, int64_t stride) const {
    if (!isUsable(tile)) return kUnusable;
    for (int row = 0; row < layout_.rows[tile]; ++row) {
      std::memcpy(to + row * stride, &tiles_[tile][row], layout_.rowBytes[tile]);
    }
    return nullptr;
  }

  const char* multiply(bool bf16, int sums, int first, int second) {
    if (!isUsable(sums) || !isUsable(first) || !isUsable(second)) return kUnusable;
    if (sums == first || sums == second || first == second) return "a product names a tile twice";
    const int depth = layout_.rows[second];
    if (layout_.rows[sums] != layout_.rows[first] || layout_.rowBytes[first] != 4 * depth ||
        layout_.rowBytes[sums] != layout_.rowBytes[second]) {
      return "the shapes of a product's tiles do not match";
    }
    for (int m = 0; m < layout_.rows[sums]; ++m) {
      for (int n = 0; n < layout_.rowBytes[sums] / 4; ++n) {
        uint32_t& sum = tiles_[sums][m][n];
        sum = (bf16 ? withBf16Products : withInt8Products)(sum, tiles_[first][m], tiles_[second], n,
                                                           depth);
      }
    }
    return nullptr;
  }

 private:
  using Row = std::array<uint32_t, 16>;
  using Tile = std::array<Row, 16>;
  static constexpr const char* kUnusable = "a tile is used that is not configured";

  bool isUsable(int tile) const {
    return tile < std::ssize(tiles_) && layout_.rows[tile] != 0 && layout_.rowBytes[tile] % 4 == 0;
  }

  static float flushed(uint32_t bits) {
    return std::bit_cast<float>((bits & 0x7F800000) == 0 ? bits & 0x80000000 : bits);
  }
  static float flushed(float value) { return flushed(std::bit_cast<uint32_t>(value)); }

  // fp64 is wide enough that this rounds as a fused one does.
  static float multiplyAdd(uint32_t a, uint32_t b, float sum) {
    return flushed(static_cast<float>(double{flushed(a)} * flushed(b) + sum));
  }

  // The even and the odd products are summed apart, from zero. A signal handler starts in the
  // default floating-point modes, so the thread's own have no say, as on the CPU.
  static uint32_t withBf16Products(uint32_t sum, const Row& row, const Tile& second, int n,
                                   int depth) {
    float even = 0;
    float odd = 0;
    for (int k = 0; k < depth; ++k) {
      const uint32_t a = row[k];
      const uint32_t b = second[k][n];
      even = multiplyAdd(a << 16, b << 16, even);
      odd = multiplyAdd(a & 0xFFFF0000, b & 0xFFFF0000, odd);
    }
    return std::bit_cast<uint32_t>(flushed(flushed(sum) + flushed(even + odd)));
  }

  static uint32_t withInt8Products(uint32_t sum, const Row& row, const Tile& second, int n,
                                   int depth) {
    for (int k = 0; k < depth; ++k) {
      for (int shift = 0; shift < 32; shift += 8) {
        sum += static_cast<int8_t>(row[k] >> shift) * static_cast<int8_t>(second[k][n] >> shift);
      }
    }
    return sum;
  }

  TileLayout layout_{};
  std::array<Tile, 8> tiles_{};
};

// An instruction with a three-byte VEX prefix, in the opcode map 0F38.
struct VexInstruction {
  enum Prefix { None, X66, F3, F2 };

  Prefix prefix;
  uint8_t opcode;
  int reg, rm, vvvv;
  bool hasMemory;
  int64_t base = 0;   // with the displacement
  int64_t index = 0;  // scaled
  const uint8_t* end;
};

template <typename Number>
int64_t takeNumber(const uint8_t*& code) {
  Number number = 0;
  std::memcpy(&number, code, sizeof number);
  code += sizeof number;
  return number;
}

std::optional<VexInstruction> decodeVex(const uint8_t* code, const greg_t* registers) {
  constexpr std::array kByNumber{REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP,
                                 REG_RSI, REG_RDI, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                 REG_R12, REG_R13, REG_R14, REG_R15};
  // Assemblers pad with segment prefixes, which mean nothing.
  while (*code == 0x2E || *code == 0x3E) ++code;
  if (code[0] != 0xC4 || (code[1] & 0x1F) != 2 || (code[2] & 0x84) != 0) return std::nullopt;
  const int extensions = ~code[1];
  const int mode = code[4] >> 6;
  int rm = code[4] & 7;
  VexInstruction decoded{.prefix = static_cast<VexInstruction::Prefix>(code[2] & 3),
                         .opcode = code[3],
                         .reg = (code[4] >> 3 & 7) | (extensions >> 4 & 8),
                         .rm = rm | (extensions >> 2 & 8),
                         .vvvv = ~code[2] >> 3 & 15,
                         .hasMemory = mode != 3};
  code += 5;
  if (decoded.hasMemory) {
    const bool hasSib = rm == 4;
    if (hasSib) {
      const int index = (*code >> 3 & 7) | (extensions >> 3 & 8);
      if (index != 4) decoded.index = registers[kByNumber.at(index)] << (*code >> 6);
      rm = *code++ & 7;
    }
    const bool hasBase = mode != 0 || rm != 5;
    if (hasBase) decoded.base = registers[kByNumber.at(rm | (extensions >> 2 & 8))];
    if (mode == 1) decoded.base += takeNumber<int8_t>(code);
    if (mode == 2 || !hasBase) decoded.base += takeNumber<int32_t>(code);
    if (!hasBase && !hasSib) decoded.base += std::bit_cast<int64_t>(code);
  }
  decoded.end = code;
  return decoded;
}

// Nothing if it is not one of the instructions that are modelled.
std::optional<const char*> executeOnTiles(const VexInstruction& one, TileUnit& unit) {
  using enum VexInstruction::Prefix;
  const auto is = [&](uint8_t opcode, VexInstruction::Prefix prefix, bool hasMemory) {
    return one.opcode == opcode && one.prefix == prefix && one.hasMemory == hasMemory;
  };
  char* const base = std::bit_cast<char*>(one.base);
  if (is(0x49, None, true)) return unit.configure(base + one.index);
  if (is(0x49, X66, true)) return unit.storeConfiguration(base + one.index);
  if (is(0x49, None, false)) return unit.release();
  if (is(0x49, F2, false)) return unit.zero(one.reg);
  if (is(0x4B, F2, true) || is(0x4B, X66, true)) return unit.load(one.reg, base, one.index);
  if (is(0x4B, F3, true)) return unit.store(one.reg, base, one.index);
  if (is(0x5C, F3, false)) return unit.multiply(true, one.reg, one.rm, one.vvvv);
  if (is(0x5E, F2, false)) return unit.multiply(false, one.reg, one.rm, one.vvvv);
  return std::nullopt;
}

void onIllegalInstruction(int /*signal*/, siginfo_t* /*info*/, void* context) {
  thread_local TileUnit unit;
  greg_t* const registers = static_cast<ucontext_t*>(context)->uc_mcontext.gregs;
  // Tile instructions come in runs, and a signal takes longer than most of them.
  for (bool first = true;; first = false) {
    const auto decoded = decodeVex(std::bit_cast<const uint8_t*>(registers[REG_RIP]), registers);
    const auto fault = decoded ? executeOnTiles(*decoded, unit) : std::nullopt;
    if (!fault) {
      if (first) std::signal(SIGILL, SIG_DFL);
      return;
    }
    if (*fault != nullptr) lastAmxFault = *fault;
    registers[REG_RIP] = std::bit_cast<greg_t>(decoded->end);
  }
}

constexpr bool kIsX86 = true;

#else

void onIllegalInstruction(int /*signal*/, siginfo_t* /*info*/, void* /*context*/) {}

constexpr bool kIsX86 = false;

#endif

}  // namespace

AmxScope::AmxScope() : isModelled_(amxExtensionsOfHost().empty()) {
  if (!isModelled_) return;
  struct sigaction action{};
  action.sa_sigaction = onIllegalInstruction;
  action.sa_flags = SA_SIGINFO;
  sigaction(SIGILL, &action, &earlier_);
}

AmxScope::~AmxScope() {
  if (isModelled_) sigaction(SIGILL, &earlier_, nullptr);
}

std::optional<std::string> AmxScope::whyUnavailable() {
  if (kIsX86 && (amxExtensionsOfHost().empty() || isAmxPermitted())) return std::nullopt;
  return "the CPU cannot run AMX, or its model";
}

std::string AmxScope::takeFault() {
  const char* fault = lastAmxFault.exchange(nullptr);
  return fault != nullptr ? fault : "";
}

}  // namespace gemmtune::test
