// Reads GlobalParameters.
#include <algorithm>
#include <array>
#include <cfloat>
#include <cmath>
#include <cstdlib>

#include "formats/config/limits.h"
#include "formats/config/parts.h"

namespace gemmtune {
namespace {

using yaml::Node;

constexpr int64_t kMaxCount = 1'000'000'000;

// What the data codes that depend on the type stand for.
struct TypeRange {
  double integers;  // the magnitude of random integers
  double largest;
  double leastDenormal;
  double leastNormal;
};

TypeRange rangeOf(DataType type) {
  if (isInteger(type)) return {3, INT8_MAX, 1, 2};
  const NumberEncoding& encoding = traitsOf(type).encoding;
  const double integers = encoding.bits == 64 ? 1000 : encoding.bits == 32 ? 100 : 3;
  const double leastNormal = std::ldexp(1.0, 1 - encoding.exponentBias);
  return {integers, encoding.largest, std::ldexp(leastNormal, -encoding.mantissaBits), leastNormal};
}

// One config has one set of inputs, so they must suit the narrowest of its types.
TypeRange narrowestRange(std::span<const Problem> problems) {
  TypeRange narrowest = rangeOf(DataType::F64);
  for (const Problem& problem : problems) {
    for (const DataType type : {problem.type.a.stored, problem.type.b.stored}) {
      if (rangeOf(type).largest < narrowest.largest) narrowest = rangeOf(type);
    }
  }
  return narrowest;
}

Content readContent(const Node& node, std::string_view key, const TypeRange& range) {
  constexpr std::array kPatterns{Fill::Serial,   Fill::Row,       Fill::Column,
                                 Fill::Identity, Fill::Sine,      Fill::Cosine,
                                 Fill::AbsSine,  Fill::AbsCosine, Fill::WideRange};
  const int64_t code = node.integer().value_or(-1);
  if (code >= 0 && code <= 2) return {Fill::Constant, static_cast<double>(code)};
  if (code == 3) return {Fill::Integers, range.integers};
  if (code == 4 || code == 6) return {Fill::Constant, NAN};
  if (code == 5 || code == 7) return {Fill::Constant, INFINITY};
  if (code >= 8 && code <= 16) return {kPatterns.at(code - 8)};
  if (code == 17) return {Fill::Constant, -1};
  if (code == 18) return {Fill::Constant, range.largest};
  if (code == 19) return {Fill::Constant, range.leastDenormal};
  if (code == 20) return {Fill::Constant, range.leastNormal - range.leastDenormal};
  if (code == 21 || code == 27) return {Fill::Random};
  if (code >= 23 && code <= 26) return {kPatterns.at(code - 23 + 4)};
  node.mustBe(key,
              "a data code from 0 to 21 or 23 to 27, such as 0 (zero), 1 (one) or 21 (random)");
}

double takeScalar(Section& globals, std::string_view key, double absent, const TypeRange& range) {
  const Node* code = globals.take(key);
  if (code == nullptr) return absent;
  const Content content = readContent(*code, key, range);
  // A random scalar is one fixed draw, so that a run can be repeated and resumed.
  if (content.fill == Fill::Constant) return content.value;
  if (content.fill == Fill::Integers) return 3;
  if (content.fill == Fill::Random || content.fill == Fill::WideRange) return 0.625;
  code->mustBe(key, "a data code for one value, such as 0 (zero), 1 (one), 2 (two) or 17 (-1)");
}

void readActivationArguments(const Node& list, Inputs& inputs) {
  constexpr std::string_view kKey = "DataInitValueActivationArgs";
  const std::array arguments{&inputs.activationP, &inputs.activationQ};
  const std::span<const Node> items = list.asList(kKey);
  for (size_t i = 0; i < items.size(); ++i) {
    const std::string& text = items[i].text;
    char* end = nullptr;
    const double value = std::strtod(text.c_str(), &end);
    if (i >= arguments.size() || text.empty() || *end != '\0' || !std::isfinite(value)) {
      list.mustBe(kKey, "a list of up to two numbers, such as [2.0, 2.0]");
    }
    *arguments.at(i) = value;
  }
}

void readInputs(Section& globals, const TypeRange& range, Settings& settings, Findings& findings) {
  Inputs& inputs = settings.inputs;
  const Node* both = globals.take("DataInitTypeAB");
  const Node* tooRegular = nullptr;
  const auto takeOperand = [&](std::string_view key) {
    const Node* code = globals.take(key);
    if (code == nullptr || code->integer() == -1) {
      code = both;
      key = "DataInitTypeAB";
    }
    if (code == nullptr) return Content{};
    const Content content = readContent(*code, key, range);
    const Fill fill = content.fill;
    if (tooRegular == nullptr &&
        (fill == Fill::Constant || fill == Fill::Integers || fill == Fill::Identity)) {
      tooRegular = code;
    }
    return content;
  };
  inputs.a = takeOperand("DataInitTypeA");
  inputs.b = takeOperand("DataInitTypeB");
  if (tooRegular != nullptr && settings.timed) {
    findings.notice(tooRegular->at,
                    "zeros, constants and small integers as inputs can time faster than real "
                    "data; without DataInitTypeA, B and AB the inputs are random");
  }
  if (const Node* code = globals.take("DataInitTypeC")) {
    inputs.c = readContent(*code, "DataInitTypeC", range);
  }
  inputs.alpha = takeScalar(globals, "DataInitTypeAlpha", inputs.alpha, range);
  inputs.beta = takeScalar(globals, "DataInitTypeBeta", inputs.beta, range);
  if (const Node* list = globals.take("DataInitValueActivationArgs")) {
    readActivationArguments(*list, inputs);
  }
  inputs.seed = globals.takeInteger("DataInitSeed", 0, 0, INT64_MAX);
  for (size_t i = 0; i < inputs.offsets.size(); ++i) {
    const std::string key = fmt::format("BufferOffset{}", "ABCD"[i]);
    inputs.offsets.at(i) = globals.takeInteger(key, 0, 0, kMaxExtent);
  }
}

void readTiming(Section& globals, Settings& settings) {
  TimingDemands& timing = settings.timing;
  const int64_t sweeps = globals.takeInteger("NumBenchmarks", 1, 0, kMaxCount);
  const int64_t syncs = globals.takeInteger("SyncsPerBenchmark", 1, 0, kMaxCount);
  const int64_t launches = globals.takeInteger("EnqueuesPerSync", 1, 0, kMaxCount);
  settings.timed = sweeps > 0 && syncs > 0 && launches > 0;
  timing.samples = std::max<int64_t>(sweeps * syncs, 1);
  timing.launchesPerSample = std::max<int64_t>(launches, 1);
  settings.timeBackToBack = globals.takeBoolean("TimeBackToBack", false);
  timing.warmups = globals.takeInteger("NumWarmups", 0, 0, kMaxCount);
  timing.flopsPerSample =
      static_cast<double>(globals.takeInteger("MinFlopsPerSync", 0, 0, INT64_MAX));
  timing.rotationCopies = std::max<int64_t>(globals.takeInteger("FlushCount", 1, 0, kMaxCount), 1);
  timing.rotationBytes = std::max(globals.takeInteger("FlushMemorySize", 0, 0, kMaxExtent),
                                  globals.takeInteger("RotatingBufferSize", 0, 0, 1 << 20) << 20);
}

}  // namespace

std::optional<std::string> takeLevel(Section& section, std::string_view key) {
  constexpr std::array<std::string_view, 4> kLevels{"quick", "3", "5", "7"};
  const Node* level = section.take(key);
  if (level == nullptr) return std::nullopt;
  if (std::ranges::count(kLevels, level->text) == 0) level->mustBe(key, "quick, 3, 5 or 7");
  return level->text;
}

Settings readSettings(Section& globals, std::span<const Problem> problems, Reading& reading) {
  Settings settings;
  settings.device = static_cast<int>(globals.takeInteger("Device", 0, 0, 1023));
  readTiming(globals, settings);
  readInputs(globals, narrowestRange(problems), settings, reading.findings);
  settings.inputs.inPlace = reading.inPlace;
  const int64_t workspace = reading.dialect == Dialect::Classic ? 32 << 20 : 128 << 20;
  settings.maxWorkspaceBytes = globals.takeInteger("MaxWorkspaceSize", workspace, 0, INT64_MAX);
  settings.checkEveryCandidate =
      globals.takeInteger("NumElementsToValidate", 0, -1, INT64_MAX) != 0;
  settings.exitOnFails = static_cast<int>(globals.takeInteger("ExitOnFails", 1, 0, 2));
  settings.csvExportWinner = globals.takeBoolean("CSVExportWinner", false);
  settings.csvMergeRepeats = globals.takeBoolean("CSVMergeSameProblemID", false);
  settings.printRejections = globals.takeBoolean("PrintSolutionRejectionReason", false);
  settings.builtinLevel = takeLevel(globals, "BuiltinSolutions");
  if (const Node* pin = globals.take("PinClocks"); pin != nullptr && pin->asBoolean("PinClocks")) {
    reading.findings.notice(pin->at, "PinClocks is ignored: gemmtune never changes clocks");
  }
  return settings;
}

}  // namespace gemmtune
