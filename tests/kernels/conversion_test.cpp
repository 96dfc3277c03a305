// The kernels' small floats and integers: every bit pattern, and every place where rounding turns.
#include <fmt/core.h>

#include <cmath>
#include <limits>

#include "support/catch.h"
#include "support/matrix.h"

namespace gemmtune::test {
namespace {

using enum DataType;

const std::vector<DataType> kSmallTypes{F16, BF16, F8, BF8, F8Fnuz, BF8Fnuz, I8};

std::vector<double> everyValueOf(DataType type) {
  std::vector<double> values;
  values.reserve(1U << 8 * bytesOf(type));
  for (uint32_t bits = 0; bits < 1U << 8 * bytesOf(type); ++bits) {
    values.push_back(valueAt(type, reinterpret_cast<const std::byte*>(&bits)));
  }
  return values;
}

// The values, the ties between them and past the largest, and the fp32 numbers next to all those.
std::vector<double> turningPointsOf(DataType type) {
  std::vector<double> values =
      type == I32 ? std::vector<double>{-0x1p31, -3, -2, -1, 0, 1, 2, 3, 0x1p23, 0x1p31}
                  : everyValueOf(type);
  std::erase_if(values, [](double value) { return !std::isfinite(value); });
  std::ranges::sort(values);
  const double step = values.back() - values.end()[-2];
  values.insert(values.begin(), values.front() - step);
  values.push_back(values.back() + step);
  using Limits = std::numeric_limits<float>;
  std::vector<double> points{NAN, INFINITY, -INFINITY, Limits::max(), Limits::denorm_min()};
  for (size_t i = 1; i < values.size(); ++i) {
    for (const double point : {values[i], (values[i - 1] + values[i]) / 2}) {
      const auto single = static_cast<float>(point);
      points.insert(points.end(),
                    {std::nextafter(single, -INFINITY), single, std::nextafter(single, INFINITY)});
    }
  }
  return points;
}

// As the product of a column and 1.
void expectConverts(const Platform& platform, const Sample& sample, const Gemm& gemm) {
  const ProblemType& type = sample.type;
  const std::vector<double> values =
      type.a.stored == F32 ? turningPointsOf(type.output) : everyValueOf(type.a.stored);
  const int64_t m = std::ssize(values);
  Matrix a(platform, type.a.stored, {m, 1, 1}, {});
  Matrix b(platform, F32, {1, 1, 1}, {});
  Matrix d(platform, type.output, {m, 1, 1}, {});
  a.forEach([&](Spot spot) { a.set(spot, values[spot.row]); });
  b.set({}, 1);
  a.upload();
  b.upload();
  gemm.run({.shape = denseShape(type, m, 1, 1, 1),
            .a = a.address(),
            .b = b.address(),
            .d = d.address(),
            .stream = platform.device().stream()});
  d.download();

  std::string fault;
  d.forEach([&](Spot spot) {
    const double expected = rounded(type.output, values[spot.row]);
    const double found = d.at(spot);
    if (found == expected || (std::isnan(found) && std::isnan(expected))) return;
    fault = fmt::format("{} {:a} became {} {:a}, not {:a}", nameOf(type.a.stored), values[spot.row],
                        nameOf(type.output), found, expected);
  });
  CHECK_NO_FAULT(fault);
}

void expectAllConvert(const Platform& platform) {
  std::vector<Sample> samples;
  const auto add = [&](DataType from, DataType to) {
    samples.push_back(
        sampleOf(generalFamily(), {}, {.a = {from}, .output = to}, platform.target()));
  };
  for (const DataType type : kSmallTypes) {
    add(type, F32);
    add(F32, type);
  }
  add(F32, I32);
  const CompiledKernels kernels = platform.compile(samples);
  for (const Sample& sample : samples) {
    expectConverts(platform, sample, platform.load(sample, kernels));
  }
}

TEST_CASE("the reference's small floats have the values that their standards give") {
  CHECK(everyValueOf(F16)[0x3C01] == 1 + 0x1p-10);
  CHECK(everyValueOf(F16)[0xFC00] == -INFINITY);
  CHECK(everyValueOf(BF16)[0xC049] == -3.140625);
  CHECK(everyValueOf(F8)[0x7E] == 448);
  CHECK(everyValueOf(F8)[0x01] == 0x1p-9);
  CHECK(std::isnan(everyValueOf(F8)[0x7F]));
  CHECK(everyValueOf(BF8)[0x7B] == 57344);
  CHECK(everyValueOf(BF8)[0x7C] == INFINITY);
  CHECK(everyValueOf(F8Fnuz)[0x7F] == 240);
  CHECK(everyValueOf(BF8Fnuz)[0x01] == 0x1p-17);
  CHECK(std::isnan(everyValueOf(BF8Fnuz)[0x80]));
  CHECK(rounded(F8, 17) == 16);
  CHECK(rounded(F8, 19) == 20);
  CHECK(rounded(BF8, -INFINITY) == -57344);
  CHECK(rounded(F16, 65520) == INFINITY);
}

TEST_CASE("conversions are exact, round ties to even, saturate and keep NaN on the CPU") {
  expectAllConvert(Platform::cpu("plain"));
}

TEST_CASE("conversions are exact, round ties to even, saturate and keep NaN on CUDA",
          "[gpu][general]") {
  if (const auto reason = whyNotOnCuda(generalFamily())) SKIP_BECAUSE(*reason);
  expectAllConvert(Platform::cuda());
}

}  // namespace
}  // namespace gemmtune::test
