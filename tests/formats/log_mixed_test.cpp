#include <array>
#include <random>

#include "formats/logs.h"

namespace gemmtune::test {
namespace {

TEST_CASE("a program's own output costs a log nothing, and adds nothing to it") {
  const std::string log = sampleLog(GENERATE("mkl.log", "cublaslt.log", "cublas.log", "rocblas.log",
                                             "rocblas_trace.log", "onednn.log"));
  const std::string output =
      GENERATE("| M | N | K | TFLOPS |\n| 8 | 8 | 8 | 0.1 |\n", "m,n,k,ms\n\"8,8,8,1\n",
               "1 2 3 4\n", "1 2 3\n", "m,n,k,m\n", "M N K\n8 8 8\nstep 1 of 2\n");
  CAPTURE(log, output);
  CHECK(imported(output + log + output) == imported(log));
}

TEST_CASE("a table that is passed over in a log is named") {
  CHECK_THAT(importedLogsOf("m,n,k\n8,8,8\n" + sampleLog("rocblas.log")).notices().at(0),
             containing("log:2: this table is passed over"));
}

TEST_CASE("calls that share a line are all read") {
  const std::string log =
      sampleLog(GENERATE("mkl.log", "cublaslt.log", "hipblaslt.log", "rocblas.log",
                         "rocblas_profile.log", "rocblas_trace.log", "onednn.log"));
  CAPTURE(log);
  CHECK(imported(replacedIn(log, "\n", "") + "\n") == imported(log));
}

TEST_CASE("a log that is cut off anywhere gives no new size without a word") {
  const std::string name = GENERATE("mkl.log", "cublaslt.log", "cublas.log", "hipblaslt.log",
                                    "hipblaslt_trace.log", "rocblas.log", "rocblas_trace.log",
                                    "rocblas_profile.log", "onednn.log", "aiter.csv");
  const std::string log = sampleLog(name);
  const std::vector<logs::RankedSize> whole = importedLogsOf(log).ranked({});
  // The last call, after the log has shown what a whole one is like.
  const size_t start = name == "cublas.log" ? 0 : log.rfind('\n', log.size() - 2) + 1;
  for (size_t length = 1; start + length < log.size(); length += 3) {
    const logs::ImportedLogs importedLogs = importedLogsOf(log + log.substr(start, length));
    if (importedLogs.remarks.contains(std::string(logs::kMayBeCutShort))) continue;
    CAPTURE(name, log.substr(start, length));
    REQUIRE(importedLogs.tally.totals().sizes == whole.size());
  }
}

TEST_CASE("the counts of uniq -c are calls") {
  const std::string log = sampleLog(GENERATE(
      "mkl.log", "cublaslt.log", "hipblaslt.log", "hipblaslt_trace.log", "hipblaslt_profile.log",
      "rocblas.log", "rocblas_trace.log", "rocblas_profile.log", "onednn.log", "tunableop.csv"));
  const int width = GENERATE(7, 4);
  std::string counted;
  std::string repeated;
  std::istringstream lines(log);
  int count = 30;
  for (std::string line; std::getline(lines, line); count -= 2) {
    counted += fmt::format("{:{}} {}\n", count, width, line);
    for (int i = 0; i < count; ++i) repeated += line + "\n";
  }
  CAPTURE(counted);
  CHECK(imported(counted) == imported(repeated));
}

TEST_CASE("a rank or a line number is no count, and a number that may be one is named") {
  const auto [one, two, three, calls, notices] =
      GENERATE(table<std::string, std::string, std::string, double, size_t>({
          {"      2 ", "12345678 ", "      5 ", 12345685, 0},
          {"9000 ", "  70 ", "   2 ", 9072, 1},
          {"9 ", "     20 ", "     70 ", 99, 0},
          {"9000 ", "70 ", "2 ", 9072, 1},
          {"     7\t", "     8\t", "     9\t", 3, 0},
          {"7:", "19:", "40:", 3, 0},
          {" 9: ", " 3: ", " 2: ", 3, 0},
          {"      7 ", "      8 ", "      9 ", 3, 1},
          {"  501  ", "  502  ", "  507  ", 3, 1},
          {"2 ", "1 ", "0 ", 3, 1},
          {"1700000001 ", "1700000004 ", "1700000009 ", 3, 1},
      }));
  const logs::ImportedLogs importedLogs = importedLogsOf(
      fmt::format("{1}{0}1\n{2}{0}2\n{3}{0}3\n", "hipblaslt-bench -m 8 -n 4 -k ", one, two, three));
  CAPTURE(one);
  CHECK(importedLogs.tally.totals().calls == calls);
  CHECK(importedLogs.notices().size() == notices);
}

TEST_CASE("the rows of a table may be counted too") {
  CHECK(imported("m,n,k\n      5 512,4,6\n") == Texts{"fp32 NN 512x4x6 ld 512 6 512 512 *5"});
}

Texts cublasRecord(const std::string& prefix, int m, int n, int k) {
  Texts lines{
      prefix + "I! cuBLAS (v13.1.0) function cublasStatus_t cublasSetStream_v2(int) called:\n",
      prefix + "i!Process=7; MathMode=CUBLAS_DEFAULT_MATH\n",
      prefix + "I! cuBLAS (v13.1.0) function cublasStatus_t cublasSgemm_v2(int) called:\n",
      prefix + "i!  transa: type=cublasOperation_t; val=CUBLAS_OP_N(0)\n",
      prefix + "i!  transb: type=cublasOperation_t; val=CUBLAS_OP_N(0)\n"};
  for (const auto& [name, value] :
       {std::pair{"m", m}, {"n", n}, {"k", k}, {"lda", 99}, {"ldb", 99}, {"ldc", 99}}) {
    lines.push_back(fmt::format("{}i!  {}: type=int; val={}\n", prefix, name, value));
  }
  lines.push_back(lines[1]);
  return lines;
}

// Each rank makes its call four times, and writes a few lines whenever it has its turn.
std::string interleaved(const std::array<Texts, 2>& records, unsigned seed, bool stamped) {
  std::minstd_rand random(seed);
  const size_t total = 4 * records[0].size();
  std::array<size_t, 2> written{};
  std::string log;
  while (written[0] + written[1] < 2 * total) {
    const size_t rank = random() / 7 % 2;
    for (size_t lines = 1 + random() % (1 + seed % 20); lines > 0 && written.at(rank) < total;
         --lines) {
      if (stamped) log += fmt::format("2026-03-09T14:21:07.{:06}Z ", log.size());
      log += records.at(rank)[written.at(rank)++ % records[0].size()];
    }
  }
  return log;
}

TEST_CASE("the cuBLAS records of two ranks are told apart, or listed, and never blended") {
  const unsigned seed = GENERATE(range(1U, 41U));
  CAPTURE(seed);
  const std::string one = "fp32 NN 64x32x16 ld 99 99 99 99";
  const std::string other = "fp32 NN 8x4x6 ld 99 99 99 99";
  CHECK(imported(interleaved({cublasRecord("1: ", 64, 32, 16), cublasRecord("10: ", 8, 4, 6)}, seed,
                             seed % 2 == 0)) == Texts{one + " *4", other + " *4"});
  CHECK(imported(interleaved({cublasRecord("", 8, 4, 6), cublasRecord("", 8, 4, 6)}, seed,
                             false)) == Texts{other + " *8"});
  const logs::ImportedLogs importedLogs = importedLogsOf(
      interleaved({cublasRecord("", 64, 32, 16), cublasRecord("", 8, 4, 6)}, seed, false));
  CHECK(importedLogs.tally.totals().calls + static_cast<double>(importedLogs.lostLines) == 8);
  for (const std::string& row : imported(importedLogs)) {
    CAPTURE(row);
    CHECK((row.starts_with(one) || row.starts_with(other) || row.find("are mixed") != row.npos));
  }
}

TEST_CASE("a cuBLAS record survives numbered lines, a progress bar and a broken record before it") {
  const Texts lines = cublasRecord("", 8, 4, 6);
  const std::string record = fmt::to_string(fmt::join(lines, ""));
  const std::string size = "fp32 NN 8x4x6 ld 99 99 99 99";
  std::string numbered;
  for (size_t i = 0; i < 2 * lines.size(); ++i)
    numbered += fmt::format("{}:{}", i + 1, lines[i % lines.size()]);
  CHECK(imported(numbered) == Texts{size + " *2"});
  CHECK(imported(record + replacedIn(record, "I!", "Epoch 1: 50%|##  |I!")) == Texts{size + " *2"});
  CHECK(imported(record.substr(0, record.find("i!  k:")) + record + record) ==
        Texts{size + " *2", "3: k is missing"});
  CHECK(imported(record.substr(record.find("i!  k:")) + record) ==
        Texts{size, "4: the start of this record is missing"});
}

}  // namespace
}  // namespace gemmtune::test
