// Finds the calls in a line, by a mark that each format has.
#include <algorithm>
#include <array>

#include "formats/logs/vendors.h"
#include "formats/logs/words.h"

namespace gemmtune::logs {
namespace {

struct Mark {
  LogFormat format;
  std::string_view text;
};

constexpr std::array kMarks{Mark{LogFormat::Cublas, "I! cuBLAS"},
                            Mark{LogFormat::CublasLt, "[cublasLt]"},
                            Mark{LogFormat::TunableOp, "TunableOp_"},
                            Mark{LogFormat::RocblasTrace, "rocblas_"},
                            Mark{LogFormat::RocblasBench, "rocblas-bench"},
                            Mark{LogFormat::RocblasBench, "hipblas-bench"},
                            Mark{LogFormat::RocblasProfile, "rocblas_function:"},
                            Mark{LogFormat::RocblasProfile, "rocblas_function\":"},
                            Mark{LogFormat::HipblasLtProfile, "function: \"matmul"},
                            Mark{LogFormat::HipblasLtProfile, "function\": \"matmul"},
                            Mark{LogFormat::HipblasLtTrace, "[HIPBLASLT]"},
                            Mark{LogFormat::HipblasLtBench, "hipblaslt-bench"},
                            Mark{LogFormat::HipblasLtProfile, "function: matmul"},
                            Mark{LogFormat::Mkl, "MKL_VERBOSE"},
                            Mark{LogFormat::OneDnn, "dnn_verbose,"},
                            Mark{LogFormat::OneDnn, "dnnl_verbose,"}};

// Returns where the call with a mark at `at` starts, if it is one. It starts no earlier than
// `least`.
std::optional<size_t> startOfCall(LogFormat format, std::string_view line, size_t at,
                                  size_t least) {
  if (format == LogFormat::RocblasTrace) {
    const size_t end = line.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_", at);
    // In a profile, a space follows the comma.
    if (end == line.npos || line[end] != ',' || line.substr(end).starts_with(", ")) return {};
  } else if (format == LogFormat::RocblasBench || format == LogFormat::HipblasLtBench) {
    // A command's output may go to a file that is named after the program.
    const std::string_view before = line.substr(least, at - least);
    const size_t arrow = before.rfind('>');
    const std::string_view name = cut(line.substr(at), " ").first;
    if (arrow != before.npos && holds(before.substr(0, arrow), " -") && !name.ends_with("bench") &&
        !holds(trimmed(before.substr(arrow + 1)), " ")) {
      return {};
    }
  } else if (format == LogFormat::TunableOp) {
    while (at > least && isLetter(line[at - 1])) --at;
  } else if (format == LogFormat::RocblasProfile || format == LogFormat::HipblasLtProfile) {
    const std::string_view before = line.substr(least, at - least);
    if (holds(before, "BLAS_PARAMS:")) return {};
    if (const size_t brace = before.rfind('{'); brace != before.npos) return least + brace;
  }
  return at;
}

}  // namespace

std::vector<Piece> piecesOf(std::string_view line, bool ended) {
  std::vector<std::pair<size_t, LogFormat>> marks;
  for (const auto& [format, text] : kMarks) {
    for (size_t at = line.find(text); at != line.npos; at = line.find(text, at + 1)) {
      marks.emplace_back(at, format);
    }
  }
  std::ranges::sort(marks);
  std::vector<Piece> pieces;
  size_t least = 0;
  for (const auto& [at, format] : marks) {
    const std::optional<size_t> start = startOfCall(format, line, at, least);
    if (!start) continue;
    least = at;
    std::string_view prefix = line.substr(0, *start);
    if (!pieces.empty()) {
      Piece& last = pieces.back();
      last.text.remove_suffix(line.size() - *start);
      last.ended = false;
      prefix = last.prefix;
    }
    pieces.push_back({format, line.substr(*start), prefix, ended});
  }
  return pieces;
}

}  // namespace gemmtune::logs
