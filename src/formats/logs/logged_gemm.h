// A GEMM as an application's log shows it, and the limits of importing logs.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string_view>

#include "base/error.h"
#include "gemm/problem_type.h"
#include "gemm/shape.h"

namespace gemmtune::logs {

inline constexpr size_t kMaxLineBytes = 64 << 10;
inline constexpr size_t kMaxKinds = 256;
inline constexpr size_t kMaxTalliedSizes = 200'000;
inline constexpr size_t kMaxListedLines = 10'000;
// This many sizes still fit a config, with every stride spelt out and a copy for each of make's two
// spaces.
inline constexpr size_t kMaxKeptSizes = 1'500;

// A vendor's formats stand together, and the lists come last.
enum class LogFormat {
  Csv,
  Mkl,
  OneDnn,
  Cublas,
  CublasLt,
  RocblasTrace,
  RocblasBench,
  RocblasProfile,
  HipblasLtTrace,
  HipblasLtBench,
  HipblasLtProfile,
  BenchResults,
  Aiter,
  TunableOp,
};

inline std::string_view nameOf(LogFormat format) {
  constexpr std::array kNames{"CSV",
                              "oneMKL",
                              "oneDNN",
                              "cuBLAS",
                              "cuBLASLt",
                              "rocBLAS trace",
                              "rocBLAS bench",
                              "rocBLAS profile",
                              "hipBLASLt trace",
                              "hipBLASLt bench",
                              "hipBLASLt profile",
                              "bench results",
                              "AITER",
                              "TunableOp"};
  return kNames.at(static_cast<size_t>(format));
}

// These name the sizes of a program, whose calls any other log may count.
inline bool isList(LogFormat format) { return format >= LogFormat::Aiter; }

// One call can show in several of a vendor's logs: a library writes more than one, and one library
// calls another.
inline bool mayShareCalls(LogFormat one, LogFormat other) {
  const auto first = [](LogFormat format) {
    if (format >= LogFormat::RocblasTrace) return LogFormat::RocblasTrace;
    return format == LogFormat::CublasLt ? LogFormat::Cublas : format;
  };
  return first(one) == first(other);
}

// What the sizes of one group of a config have in common.
struct Kind {
  ProblemType type;
  std::string_view activation = "none";  // one of kActivationNames

  bool operator==(const Kind&) const = default;
};

struct LoggedGemm {
  Kind kind;
  Shape shape;
  std::optional<bool> readsC;  // whether beta is other than 0, if the log shows it
  double calls = 1;
  std::optional<double> microseconds;  // of one call, if the log shows it
  bool onCpu = false;
  bool raised = false;  // a leading dimension or a stride was too small
};

// One line is lost for this reason, and the rest of the log is still read.
class Unreadable : public Error {
 public:
  using Error::Error;
};

}  // namespace gemmtune::logs
