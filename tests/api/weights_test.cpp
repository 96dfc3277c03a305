// Weights in checkpoints' layouts, packed and then multiplied by the identity.
#include <gemmtune/pack.h>

#include <array>
#include <cmath>
#include <functional>
#include <random>

#include "api/libraries.h"
#include "base/rounding.h"
#include "support/catch.h"
#include "support/exhaustive.h"
#include "support/feature_types.h"

namespace gemmtune::test {
namespace {

constexpr int64_t kOutputs = 20, kInputs = 160, kExperts = 2;

// A checkpoint's arrays, written as its own packer describes them, and what they stand for.
struct Checkpoint {
  Checkpoint(gemmtune_weight_layout layout, gemmtune_type type, int64_t groupSize) {
    const bool int4 = type == GEMMTUNE_I4;
    const bool outputsLast = layout <= GEMMTUNE_AWQ;
    const int64_t groups = ceilDiv(kInputs, groupSize);
    constexpr int64_t kWords = ceilDiv(kOutputs, 8);
    data.resize(kExperts * (layout == GEMMTUNE_AWQ ? kInputs * kWords : kOutputs * kInputs / 8));
    zeros.resize(kExperts * groups * kWords);
    floatScales.resize(kExperts * kOutputs * groups);
    byteScales.resize(floatScales.size());
    values.resize(kExperts * kOutputs * kInputs);
    std::mt19937 random(layout);
    for (int64_t e = 0; e < kExperts; ++e) {
      for (int64_t n = 0; n < kOutputs; ++n) {
        const int64_t nibble =
            layout == GEMMTUNE_AWQ ? std::array{0, 4, 1, 5, 2, 6, 3, 7}.at(n % 8) : n % 8;
        for (int64_t g = 0; g < groups; ++g) {
          const uint32_t zero = random() % 16;
          const int power = static_cast<int>(random() % 5) - 2;
          const int64_t place =
              e * kOutputs * groups + (outputsLast ? g * kOutputs + n : n * groups + g);
          // It rounds to 1.5 in fp16.
          floatScales[place] = std::ldexp(1.4999F, power);
          byteScales[place] = groupSize == 32 ? 127 + power : (7 + power) << 3;
          zeros[e * groups * kWords + (outputsLast ? g * kWords + n / 8 : n / 8 * groups + g)] |=
              (layout == GEMMTUNE_GPTQ ? (zero + 15) % 16 : zero) << 4 * nibble;
          for (int64_t k = g * groupSize; k < std::min((g + 1) * groupSize, kInputs); ++k) {
            const uint32_t code = random() % 16;
            if (layout == GEMMTUNE_AWQ) {
              data[(e * kInputs + k) * kWords + n / 8] |= code << 4 * nibble;
            } else {
              data[e * kOutputs * kInputs / 8 +
                   (outputsLast ? k / 8 * kOutputs + n : (n * kInputs + k) / 8)] |= code
                                                                                    << 4 * (k % 8);
            }
            const double fp4 = std::array{0.0, 0.5, 1.0, 1.5, 2.0, 3.0, 4.0, 6.0}.at(code % 8) *
                               (code < 8 ? 1 : -1);
            values[(e * kInputs + k) * kOutputs + n] =
                std::ldexp(int4 ? 1.5 * (1.0 * code - zero) : fp4, power);
          }
        }
      }
    }
    weight = {.struct_size = sizeof weight,
              .layout = layout,
              .type = type,
              .out_features = kOutputs,
              .in_features = kInputs,
              .experts = kExperts,
              .group_size = groupSize,
              .scale_type = int4              ? GEMMTUNE_F32
                            : groupSize == 32 ? GEMMTUNE_E8
                                              : GEMMTUNE_F8,
              .activation_type = GEMMTUNE_F16,
              .data = data.data(),
              .data_bytes = 4 * data.size(),
              .scales = int4 ? static_cast<const void*>(floatScales.data()) : byteScales.data(),
              .scale_bytes = floatScales.size() * (int4 ? 4 : 1),
              .zeros = int4 ? zeros.data() : nullptr,
              .zero_bytes = 4 * zeros.size()};
  }

  gemmtune_status pack() {
    if (const auto status = gemmtune_pack_weight(&weight, nullptr, 0, nullptr, 0, &packed);
        status != GEMMTUNE_OK)
      return status;
    packedData.assign(packed.data_bytes, 0xFF);
    packedScales.assign(packed.scale_bytes, 0xFF);
    return gemmtune_pack_weight(&weight, packedData.data(), packedData.size(), packedScales.data(),
                                packedScales.size(), &packed);
  }

  std::vector<uint32_t> data, zeros;
  std::vector<float> floatScales, values;
  std::vector<uint8_t> byteScales, packedData, packedScales;
  gemmtune_weight weight{};
  gemmtune_packed_weight packed{sizeof packed};
};

// As a linear layer, in row-major order.
std::vector<float> timesIdentity(const Checkpoint& checkpoint, const std::string& keys) {
  const ProblemType type = featureType("DataType: h, DestDataType: s, " + keys);
  const LibraryHandle library = openLibrary(fileOf(
      libraryOf(hostPlatform(), {sampleOf(generalFamily(), {}, type, hostPlatform().target())})));
  std::vector<uint16_t> identity(kInputs * kInputs);
  for (int64_t k = 0; k < kInputs; ++k) identity[k * kInputs + k] = 0x3C00;
  std::vector<float> product(checkpoint.values.size());
  gemmtune_call call = gemmtune_default_call();
  call.order = GEMMTUNE_ROW_MAJOR;
  call.m = call.k = kInputs;
  call.n = kOutputs;
  call.batch = kExperts;
  call.a = {identity.data(), GEMMTUNE_F16, GEMMTUNE_AS_IS, kInputs};
  call.b = checkpoint.packed.matrix;
  call.block_scales_b = checkpoint.packed.scales;
  call.d = {product.data(), GEMMTUNE_F32, GEMMTUNE_AS_IS, kOutputs, kOutputs * kInputs};
  if (gemmtune_gemm(library.get(), &call, nullptr, 0, nullptr) != GEMMTUNE_OK)
    FAIL(gemmtune_last_error());
  return product;
}

TEST_CASE("a weight that is packed from each layout stands for the checkpoint's values") {
  for (const gemmtune_weight_layout layout :
       {GEMMTUNE_GPTQ, GEMMTUNE_GPTQ_V2, GEMMTUNE_AWQ, GEMMTUNE_COMPRESSED_TENSORS}) {
    CAPTURE(layout);
    Checkpoint int4(layout, GEMMTUNE_I4, 64);
    REQUIRE(int4.pack() == GEMMTUNE_OK);
    CHECK((timesIdentity(int4, "DataTypeA: I4, ScaleBlockSizeA: 64, ScaleZeroPointA: True") ==
           int4.values));
  }
  Checkpoint mxfp4(GEMMTUNE_GPT_OSS_BLOCKS, GEMMTUNE_F4, 32);
  REQUIRE(mxfp4.pack() == GEMMTUNE_OK);
  CHECK((timesIdentity(mxfp4, "DataTypeA: F4, MXBlockA: 32") == mxfp4.values));
  // The padding of the scales is finite.
  CHECK(std::ranges::count(mxfp4.packedScales, 0xFF) == 0);
  if (!isExhaustive()) return;
  Checkpoint nvfp4(GEMMTUNE_COMPRESSED_TENSORS, GEMMTUNE_F4, 16);
  REQUIRE(nvfp4.pack() == GEMMTUNE_OK);
  CHECK((timesIdentity(nvfp4, "DataTypeA: F4, MXBlockA: 16, DataTypeMXSA: F8") == nvfp4.values));
}

TEST_CASE("a weight that cannot be packed gets an error that names the cause") {
  const auto errorOf = [](const std::function<void(Checkpoint&)>& spoil) -> std::string {
    Checkpoint checkpoint(GEMMTUNE_GPTQ, GEMMTUNE_I4, 64);
    spoil(checkpoint);
    return checkpoint.pack() == GEMMTUNE_INVALID_ARGUMENT ? gemmtune_last_error() : "no error";
  };
  using C = Checkpoint;
  std::array<int32_t, kInputs> groups{};
  for (int32_t k = 0; k < kInputs; ++k) groups.at(k) = k / 64;
  CHECK(errorOf([&](C& c) { c.weight.g_idx = groups.data(); }) == "no error");
  std::swap(groups[3], groups[100]);
  CHECK_THAT(errorOf([&](C& c) { c.weight.g_idx = groups.data(); }),
             containing("g_idx[3] is 1") && containing("desc_act"));
  CHECK_THAT(errorOf([](C& c) { c.weight.group_size = 96; }), containing("group_size is 96"));
  CHECK_THAT(errorOf([](C& c) { c.weight.group_size = 16; }), containing("per 1 x 32, 64"));
  CHECK_THAT(errorOf([](C& c) { c.weight.group_size = 128; }),
             containing("scale_bytes is 480") && containing("2 group(s)"));
  CHECK_THAT(errorOf([](C& c) { c.weight.experts = 0; }), containing("data_bytes is 3200"));
  CHECK_THAT(errorOf([](C& c) { c.weight.zero_bytes = 0; }), containing("zero_bytes is 0"));
  CHECK_THAT(errorOf([](C& c) { c.weight.type = GEMMTUNE_F4; }), containing("holds no fp4"));
  CHECK_THAT(errorOf([](C& c) { c.weight.activation_type = 0; }),
             containing("fp16 or bf16, not fp32"));
  CHECK_THAT(errorOf([](C& c) { c.weight.scales = nullptr; }), containing("scales are null"));
  CHECK_THAT(errorOf([](C& c) { c.floatScales[1] = 1e6; }), containing("output 1, group 0"));
  CHECK_THAT(errorOf([](C& c) { c.floatScales[1] = NAN; }), containing("no finite number in fp16"));
  CHECK_THAT(errorOf([](C& c) { c.packed.struct_size = 0; }),
             containing("sizeof(gemmtune_packed_weight)"));

  Checkpoint small(GEMMTUNE_AWQ, GEMMTUNE_I4, 64);
  std::array<char, 16> room{};
  CHECK(gemmtune_pack_weight(&small.weight, room.data(), room.size(), nullptr, 0, &small.packed) ==
        GEMMTUNE_INVALID_ARGUMENT);
  CHECK_THAT(gemmtune_last_error(), containing("needs 6144 bytes"));
}

}  // namespace
}  // namespace gemmtune::test
