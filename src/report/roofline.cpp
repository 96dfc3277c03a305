#include "report/roofline.h"

#include "gemm/speed.h"

namespace gemmtune {
namespace {

// Dense TFLOP/s of the fastest unit for each type, or 0 if that is not known.
struct TypePeaks {
  double fp32 = 0, fp64 = 0, tf32 = 0, sixteenBit = 0, int8 = 0, fp8 = 0;
};

// A partition of a GPU has its name, but fewer compute units.
struct KnownGpu {
  std::string_view inName;
  int units;
  TypePeaks tflops;
  double terabytesPerSecond;
  std::string_view source;
};

constexpr TypePeaks kHopperSxm{66.9, 66.9, 494.7, 989.4, 1978.9, 1978.9};
constexpr TypePeaks kAmpere{19.5, 19.5, 156, 312, 624};
constexpr TypePeaks kCdna3{163.4, 163.4, 653.7, 1307.4, 2614.9, 2614.9};

// Returns the operations per clock of a compute unit, at 1.7 GHz.
constexpr TypePeaks cdna2Peaks(int units) {
  const double clocks = units * 1.7e-3;
  return {256 * clocks, 256 * clocks, 0, 1024 * clocks, 1024 * clocks};
}

constexpr std::string_view kCdna2Source =
    "derived for one die from AMD's published MI250 figures per compute unit, at 1.7 GHz";

constexpr KnownGpu kKnownGpus[] = {
    {"H100 80GB HBM3", 132, kHopperSxm, 3.35, "NVIDIA's published figures for the H100 SXM"},
    {"NVIDIA H200", 132, kHopperSxm, 4.8, "NVIDIA's published figures for the H200 SXM"},
    {"A100-SXM4-40GB", 108, kAmpere, 1.555, "NVIDIA's published figures for the A100 SXM 40GB"},
    {"A100-SXM4-80GB", 108, kAmpere, 2.039, "NVIDIA's published figures for the A100 SXM 80GB"},
    {"MI300X", 304, kCdna3, 5.3, "AMD's published figures for the MI300X"},
    {"MI250", 104, cdna2Peaks(104), 1.6, kCdna2Source},
    {"MI250", 110, cdna2Peaks(110), 1.6, kCdna2Source},
};

// A complex operation is four real ones.
double peakFor(DataType type, const TypePeaks& peaks) {
  using enum DataType;
  switch (type) {
    case F32:
      return peaks.fp32;
    case F64:
      return peaks.fp64;
    case ComplexF32:
      return peaks.fp32 / 4;
    case ComplexF64:
      return peaks.fp64 / 4;
    case TF32:
      return peaks.tf32;
    case TF32x3:
      return std::max(peaks.tf32 / 3, peaks.fp32);
    case F16:
    case BF16:
      return peaks.sixteenBit;
    case I8:
    case I8x4:
      return peaks.int8;
    default:
      return isEightBitFloat(type) ? peaks.fp8 : 0;
  }
}

std::optional<Roofline> rooflineFrom(const TypePeaks& tflops, double gigabytesPerSecond,
                                     std::string_view source, const ProblemType& type) {
  const double peak = peakFor(type.a.multiplied, tflops);
  if (peak == 0 || peak != peakFor(type.b.multiplied, tflops)) return std::nullopt;
  return Roofline{1000 * peak, gigabytesPerSecond, std::string(source)};
}

}  // namespace

double Roofline::reachedBy(const Case& subject, double microseconds) const {
  const double roof = gflopsAt(intensityOf(subject));
  if (roof <= 0 || microseconds <= 0) return 0;
  return gflopsOf(subject.type, subject.shape, microseconds) / roof;
}

void Roofline::raiseTo(const Case& subject, double microseconds) {
  const double intensity = intensityOf(subject);
  if (!measured || !(microseconds > 0) || intensity <= 0) return;
  const double reached = gflopsOf(subject.type, subject.shape, microseconds);
  gflops = std::max(gflops, reached);
  gigabytesPerSecond = std::max(gigabytesPerSecond, reached / intensity);
}

std::optional<Roofline> rooflineOf(const DeviceInfo& device,
                                   const std::optional<MeasuredPeaks>& measured,
                                   const ProblemType& type) {
  if (measured) {
    const double fp32 = measured->fp32Gflops / 1000;
    auto roofline =
        rooflineFrom({fp32, fp32 / 2}, measured->gigabytesPerSecond,
                     "measured by gemmtune compare, with fp64 at half the rate of fp32, "
                     "and raised to any GEMM that was faster",
                     type);
    if (roofline) roofline->measured = true;
    return roofline;
  }
  const std::string& name = device.name;
  // The H200 NVL has as many units as the SXM, and a lower clock.
  if (name.ends_with("NVL")) return std::nullopt;
  for (const KnownGpu& gpu : kKnownGpus) {
    if (gpu.units != device.units || name.find(gpu.inName) == name.npos) continue;
    return rooflineFrom(gpu.tflops, 1000 * gpu.terabytesPerSecond, gpu.source, type);
  }
  return std::nullopt;
}

double intensityOf(const Case& subject) {
  const auto bytesIn = [&](Operand operand) {
    const MatrixLayout layout = layoutOf(operand, subject.type, subject.shape);
    const double bytes = bytesTouched(operand, subject.type, subject.shape);
    // A stride of 0 makes an operand smaller than its sizes say.
    return layout.overlaps() ? std::min(bytes, static_cast<double>(layout.spanBytes())) : bytes;
  };
  const bool readsC = subject.inputs.beta != 0 || subject.inputs.betaImaginary != 0;
  const double bytes = bytesIn(Operand::A) + bytesIn(Operand::B) + bytesIn(Operand::D) +
                       (readsC ? bytesIn(Operand::C) : 0);
  const double operations = 1000 * gflopsOf(subject.type, subject.shape, 1);
  return bytes > 0 ? operations / bytes : 0;
}

}  // namespace gemmtune
