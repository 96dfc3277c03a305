#include "simulator/matrix_units.h"

#include <fmt/core.h>

#include <array>
#include <cmath>
#include <cstring>
#include <map>

#include "simulator/calls.h"
#include "support/corpus.h"
#include "support/numbers.h"

namespace gemmtune::test {
namespace {

using enum DataType;

// Builtins, each with its number of blocks after a slash if it has several.
const std::pair<const char*, const char*> kBuiltins[] = {
    {"gfx908 gfx90a gfx942 gfx950",
     "mfma_f32_32x32x1f32/2 mfma_f32_16x16x1f32/4 mfma_f32_4x4x1f32/16 mfma_f32_32x32x2f32 "
     "mfma_f32_16x16x4f32 mfma_f32_32x32x4f16/2 mfma_f32_16x16x4f16/4 mfma_f32_4x4x4f16/16 "
     "mfma_f32_32x32x8f16 mfma_f32_16x16x16f16 mfma_i32_32x32x4i8/2 mfma_i32_16x16x4i8/4 "
     "mfma_i32_4x4x4i8/16"},
    {"gfx908 gfx90a",
     "mfma_f32_32x32x2bf16/2 mfma_f32_16x16x2bf16/4 mfma_f32_4x4x2bf16/16 mfma_f32_32x32x4bf16 "
     "mfma_f32_16x16x8bf16 mfma_i32_32x32x8i8 mfma_i32_16x16x16i8"},
    {"gfx90a gfx942 gfx950",
     "mfma_f32_32x32x4bf16_1k/2 mfma_f32_16x16x4bf16_1k/4 mfma_f32_4x4x4bf16_1k/16 "
     "mfma_f32_32x32x8bf16_1k mfma_f32_16x16x16bf16_1k mfma_f64_16x16x4f64"},
    {"gfx942", "mfma_f32_32x32x4_xf32 mfma_f32_16x16x8_xf32"},
    {"gfx942 gfx950",
     "mfma_i32_32x32x16_i8 mfma_i32_16x16x32_i8 mfma_f32_32x32x16_fp8_fp8 "
     "mfma_f32_32x32x16_fp8_bf8 mfma_f32_32x32x16_bf8_fp8 mfma_f32_32x32x16_bf8_bf8 "
     "mfma_f32_16x16x32_fp8_fp8 mfma_f32_16x16x32_fp8_bf8 mfma_f32_16x16x32_bf8_fp8 "
     "mfma_f32_16x16x32_bf8_bf8"},
    {"gfx950",
     "mfma_f32_32x32x16_f16 mfma_f32_16x16x32_f16 mfma_f32_32x32x16_bf16 mfma_f32_16x16x32_bf16 "
     "mfma_i32_32x32x32_i8 mfma_i32_16x16x64_i8"},
    {"gfx1100", "wmma_f32_16x16x16_f16_w32 wmma_f32_16x16x16_bf16_w32 wmma_i32_16x16x16_iu8_w32"},
    {"gfx1201",
     "wmma_f32_16x16x16_f16_w32_gfx12 wmma_f32_16x16x16_bf16_w32_gfx12 "
     "wmma_i32_16x16x16_iu8_w32_gfx12 wmma_f32_16x16x16_fp8_fp8_w32_gfx12 "
     "wmma_f32_16x16x16_fp8_bf8_w32_gfx12 wmma_f32_16x16x16_bf8_fp8_w32_gfx12 "
     "wmma_f32_16x16x16_bf8_bf8_w32_gfx12"}};

DataType typeNamed(const std::string& name, const std::string& architecture) {
  static const std::map<std::string, DataType> types{{"f32", F32}, {"xf32", TF32}, {"f64", F64},
                                                     {"f16", F16}, {"bf16", BF16}, {"i32", I32},
                                                     {"i8", I8},   {"iu8", I8}};
  if (name == "fp8") return architecture == "gfx942" ? F8Fnuz : F8;
  if (name == "bf8") return architecture == "gfx942" ? BF8Fnuz : BF8;
  return types.at(name);
}

MatrixUnitInstruction instructionOf(const std::string& architecture, const std::string& entry) {
  const std::vector<std::string> nameAndBlocks = split(entry, '/');
  const std::string& builtin = nameAndBlocks[0];
  const int blocks = nameAndBlocks.size() > 1 ? std::stoi(nameAndBlocks[1]) : 1;
  // The unit, the sums' type, the shape, and the types of A and of B.
  std::vector<std::string> parts = split(builtin, '_');
  const int side = std::stoi(parts[2]);
  const size_t depthAt = parts[2].find('x', parts[2].find('x') + 1) + 1;
  size_t digits = 0;
  const int depth = std::stoi(parts[2].substr(depthAt), &digits);
  const size_t length = depthAt + digits;
  if (length < parts[2].size()) parts.insert(parts.begin() + 3, parts[2].substr(length));
  const bool twoTypes = parts[3] == "fp8" || parts[3] == "bf8";
  const bool keepsName = architecture == "gfx908" || architecture == "gfx90a";
  const std::string renamed = fmt::format(
      "{}_{}_{}_{}{}{}", parts[0], parts[1], parts[2].substr(0, length),
      blocks > 1 ? fmt::format("{}b_", blocks) : "", parts[3], twoTypes ? "_" + parts[4] : "");
  return {.architecture = architecture,
          .builtin = builtin,
          .mnemonic = "v_" + (keepsName ? builtin : renamed),
          .a = typeNamed(parts[3], architecture),
          .b = typeNamed(parts[twoTypes ? 4 : 3], architecture),
          .sum = typeNamed(parts[1], architecture),
          .side = side,
          .depth = depth,
          .blocks = blocks};
}

struct Offer {
  const MatrixUnitInstruction* instruction;
  const std::byte* inputs[2];
  std::byte* sums;
  const SimulatedFormats* formats = nullptr;
  bool copiesDiffer = false;
};

Offer& offerOf(void* const* lanes, int lane) { return *static_cast<Offer*>(lanes[lane]); }

double valueInFormat(int format, unsigned code) {
  constexpr std::array kE2M1{0.0, 0.5, 1.0, 1.5, 2.0, 3.0, 4.0, 6.0};
  if (format == 4) return code < 8 ? kE2M1.at(code) : -kE2M1.at(code - 8);
  const auto byte = static_cast<std::byte>(code);
  return valueAt(std::array{F8, BF8}.at(format), &byte);
}

double powerOf(unsigned scale) {
  return scale == 0xFF ? NAN : std::ldexp(1.0, static_cast<int>(scale) - 127);
}

// A (0) or B (1) of an f8f6f4 instruction, with its scales. Constant scales of 0 ask for the form
// that has none, and here any that are all 0 count as those.
std::vector<double> gatherScaled(void* const* lanes, int operand) {
  const MatrixUnitInstruction& one = *offerOf(lanes, 0).instruction;
  const int format = offerOf(lanes, 0).formats->formats[operand];
  bool isScaled = false;
  for (int lane = 0; lane < one.wave(); ++lane) {
    for (const unsigned char scale : offerOf(lanes, lane).formats->scales) isScaled |= scale != 0;
  }
  std::vector<double> values;
  for (int line = 0; line < one.side; ++line) {
    for (int k = 0; k < one.depth; ++k) {
      const Holder ofFp4 = one.holderOfFp4(line, k);
      const auto [lane, element] = format == 4 ? ofFp4 : one.holderOfInput(0, line, k, 0);
      const int bits = format == 4 ? 4 : 8;
      const auto byte =
          std::to_integer<unsigned>(offerOf(lanes, lane).inputs[operand][element * bits / 8]);
      values.push_back(
          valueInFormat(format, (byte >> element * bits % 8) % (1U << bits)) *
          (isScaled ? powerOf(offerOf(lanes, ofFp4.lane).formats->scales[operand]) : 1));
    }
  }
  return values;
}

// One block of A (0) or B (1), line by line.
std::vector<double> gather(void* const* lanes, int operand, int block) {
  if (offerOf(lanes, 0).formats != nullptr) return gatherScaled(lanes, operand);
  const MatrixUnitInstruction& one = *offerOf(lanes, 0).instruction;
  const DataType type = operand == 0 ? one.a : one.b;
  const int bytes = bytesOf(type);
  std::vector<double> values;
  for (int line = 0; line < one.side; ++line) {
    for (int k = 0; k < one.depth; ++k) {
      const auto placeOf = [&](int copy) {
        const auto [lane, element] = one.holderOfInput(block, line, k, copy);
        return offerOf(lanes, lane).inputs[operand] + element * bytes;
      };
      const double value = valueAt(type, placeOf(0));
      values.push_back(type == TF32 ? rounded(type, value) : value);
      if (one.copies() == 2 && std::memcmp(placeOf(0), placeOf(1), bytes) != 0) {
        offerOf(lanes, 0).copiesDiffer = true;
      }
    }
  }
  return values;
}

template <typename Sum>
void exchange(void* const* lanes) {
  const MatrixUnitInstruction& one = *offerOf(lanes, 0).instruction;
  for (int block = 0; block < one.blocks; ++block) {
    const std::vector<double> a = gather(lanes, 0, block);
    const std::vector<double> b = gather(lanes, 1, block);
    for (int row = 0; row < one.side; ++row) {
      for (int column = 0; column < one.side; ++column) {
        const auto [lane, element] = one.holderOfSum(block, row, column);
        Sum& sum = reinterpret_cast<Sum*>(offerOf(lanes, lane).sums)[element];
        double total = sum;
        for (int k = 0; k < one.depth; ++k) {
          total += a[row * one.depth + k] * b[column * one.depth + k];
        }
        sum = static_cast<Sum>(total);
      }
    }
  }
}

}  // namespace

Holder MatrixUnitInstruction::holderOfInput(int block, int line, int k, int copy) const {
  if (architecture == "gfx1100") return {line + 16 * copy, k};
  if (architecture == "gfx1201") {
    const int together = 8 / bytesOf(a);  // in a pair of registers
    return {line + 16 * (k / together % 2), k % together + k / (2 * together) * together};
  }
  if (builtin.ends_with("f8f6f4")) {
    const int half = depth / 2;
    return {line + side * (k % half / 16), k / half * 16 + k % 16};
  }
  const int perLane = depth / (64 / (side * blocks));
  return {line + side * (block + blocks * (k / perLane)), k % perLane};
}

Holder MatrixUnitInstruction::holderOfSum(int block, int row, int column) const {
  if (architecture == "gfx1100") return {column + 16 * (row % 2), row / 2};
  if (architecture == "gfx1201") return {column + 16 * (row / 8), row % 8};
  const int height = sum == F64 ? 1 : 4;
  const int blocksPerItem = (64 * height + side * side - 1) / (side * side);
  const int rowsPerItem = 64 / blocksPerItem / side;
  const int groups = side / (height * rowsPerItem);
  return {
      column + side * (row / height % rowsPerItem + rowsPerItem * (block % blocksPerItem)),
      row % height + height * (row / (height * rowsPerItem) + groups * (block / blocksPerItem))};
}

const std::vector<MatrixUnitInstruction>& matrixUnitInstructions() {
  static const std::vector<MatrixUnitInstruction> instructions = [] {
    std::vector<MatrixUnitInstruction> all;
    for (const auto& [architectures, entries] : kBuiltins) {
      for (const std::string& architecture : split(architectures, ' ')) {
        for (const std::string& entry : split(entries, ' ')) {
          all.push_back(instructionOf(architecture, entry));
        }
      }
    }
    // One builtin has each of these for all four pairs of formats.
    for (const auto& [side, depth] : {std::pair{32, 64}, {16, 128}}) {
      const std::string name = fmt::format("f32_{0}x{0}x{1}_f8f6f4", side, depth);
      for (const int pair : {0, 1, 2, 3}) {
        all.push_back({"gfx950", "mfma_scale_" + name, "v_mfma_" + name, pair / 2 == 0 ? F8 : BF8,
                       pair % 2 == 0 ? F8 : BF8, F32, side, depth, 1});
      }
    }
    return all;
  }();
  return instructions;
}

std::string builtinsOf(std::string_view architecture) {
  std::string text;
  for (size_t index = 0; index < matrixUnitInstructions().size(); ++index) {
    const MatrixUnitInstruction& one = matrixUnitInstructions()[index];
    if (one.architecture != architecture) continue;
    const bool takesFormats = one.builtin.ends_with("f8f6f4");
    if (takesFormats && (one.a != F8 || one.b != F8)) continue;
    text +=
        fmt::format("#define __builtin_amdgcn_{}(...) simulate{}({}, __VA_ARGS__)\n", one.builtin,
                    takesFormats       ? "Formats"
                    : one.wave() == 32 ? "Wmma"
                                       : "Mfma",
                    index);
  }
  return text;
}

}  // namespace gemmtune::test

unsigned gemmtune_simulate_widening(int format, unsigned code, unsigned scale, bool toHalf) {
  using namespace gemmtune::test;
  unsigned short bits = 0;
  storeAt(toHalf ? F16 : BF16, reinterpret_cast<std::byte*>(&bits),
          valueInFormat(format, code) * powerOf(scale));
  return bits;
}

void gemmtune_simulate_scaled_matrix(int instruction, const void* a, const void* b, void* sums,
                                     SimulatedFormats formats) {
  using namespace gemmtune::test;
  Offer offer{&matrixUnitInstructions()[instruction],
              {static_cast<const std::byte*>(a), static_cast<const std::byte*>(b)},
              static_cast<std::byte*>(sums),
              &formats};
  gemmtune_simulate_warp(&offer, exchange<float>);
}

void gemmtune_simulate_matrix(int instruction, const void* a, const void* b, void* sums) {
  using namespace gemmtune::test;
  const MatrixUnitInstruction& one = matrixUnitInstructions()[instruction];
  Offer offer{&one,
              {static_cast<const std::byte*>(a), static_cast<const std::byte*>(b)},
              static_cast<std::byte*>(sums)};
  gemmtune_simulate_warp(&offer, one.sum == F64   ? exchange<double>
                                 : one.sum == I32 ? exchange<int>
                                                  : exchange<float>);
  if (offer.copiesDiffer) gemmtune_simulate_fault("the halves of a wave hold different operands");
}
