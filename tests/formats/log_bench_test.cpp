#include <fmt/core.h>

#include "formats/logs.h"

namespace gemmtune::test {
namespace {

TEST_CASE("a bench command reads the same however it is typed") {
  const std::string command = GENERATE(
      "hipblaslt-bench -m 96 -n 24 -k 40 -r bf16_r --transA T",
      "me@node:~$ HIP_VISIBLE_DEVICES=1 srun -n 4 /opt/rocm/bin/hipblaslt-bench --sizem=96 "
      "--sizen=24 --sizek=40 --precision=bf16_r --transA=T -i 20 -v",
      "root@box:/# \"$ROCM/hipblaslt-bench\" -m '96' -n \"24\" -k 40 -r bf16_r --transA 'T' 2>&1 | "
      "tail -n 3",
      "hipblaslt-bench.exe -r bf16_r --transA T -m 96 -n 24 -k 40>hipblaslt-bench.log # -m 8",
      "hipblaslt-bench \\\n  -m 96 -n \\\n> 24 -k 40 \\\n -r bf16_r --transA T",
      "hipblaslt-bench -m 96 -n 24 -k 40\n   --transA T\n   -r bf16_r",
      "hipblaslt-bench -m 96 -n 24 -k 40 --precision bf\n16_r --transA T",
      "Run `hipblaslt-bench \u2013m 96 \u2013n 24 \u2013k 40 \u2014precision bf16_r "
      "\u2013\u2013transA T` for 10 minutes.",
      "['hipblaslt-bench', '-m', '96', '-n', '24', '-k', '40', '-r', 'bf16_r', '--transA', 'T']",
      "#!/bin/sh\n# hipblaslt-bench -m 1 -n 1 -k 1\nhipblaslt-bench --help\nhipblaslt-bench -m 96 "
      "-n 24 -k 40 -r bf16_r --transA T && echo -n done",
      "hipblaslt-bench -m96 -n24 -k40 -rbf16_r --transA T --iters $N",
      "hipblaslt-bench -m 96 -n 24 2>&1 -k 40 </dev/zero -r bf16_r >> \"a b\" --transA T",
      "hipblaslt-bench -m 96 -n 24 -k 40 > logs/hipblaslt-bench.txt -r bf16_r &>x --transA T",
      "<code>hipblaslt-bench -m 96 -n 24 -k 40 -r bf16_r --transA T</code> or -n 8",
      "hipblaslt-bench --api_method c -m 96 -n 24 -k 40 -r bf16_r --transA T",
      "rocblas-bench -f gemm_ex -r bf16_r --compute_type s --transposeA T -m 96 -n 24 -k 40 "
      "--batch_count 9");
  CAPTURE(command);
  const logs::ImportedLogs importedLogs = importedLogsOf(command + "\n");
  CHECK(imported(importedLogs) == Texts{"bf16 TN 96x24x40 ld 40 40 96 96"});
  CHECK(importedLogs.notices().empty());
}

TEST_CASE("a command has its program's defaults, and its short strides are raised") {
  CHECK(imported("hipblaslt-bench -m 8 -n 4 -k 6 --ldc 9 --bias_vector --bias_type default; "
                 "rocblas-bench -f gemm -m 8 -n 4 -k 6 --ldc 9\n") ==
        Texts{"fp16 NN bias 8x4x6 ld 8 6 9 8 +fp16", "fp32 NN 8x4x6 ld 8 6 9 9"});
  const logs::ImportedLogs raised = importedLogsOf(
      "rocblas-bench -f gemm_strided_batched -m 8 -n 4 -k 6 --lda 2 --stride_b 0 --stride_c 0 "
      "--batch_count 2\n");
  CHECK(imported(raised) == Texts{"fp32 NN 8x4x6 (batch 2) ld 8 6 8 8 by 48 0 32 32"});
  CHECK_THAT(raised.notices().at(0), containing("log:1: a leading dimension or stride"));
  CHECK(importedLogsOf("hipblaslt-bench -m 8 -n 4 -k 6 --tarnsA T\n").notices() ==
        Texts{"ignored: hipBLASLt bench's 'tarnsA'"});
}

TEST_CASE("a command that does not give its size is listed") {
  const auto [command, reason] = GENERATE(table<std::string, std::string>({
      {"hipblaslt-bench -m 8 -n 4", "k is missing"},
      {"hipblaslt-bench -m $M -n 4 -k 6", "not '$M'"},
      {"hipblaslt-bench -m 1 024 -n 4 -k 6", "the number 024 belongs to no option"},
      {"hipblaslt-bench -m 8 -n 4 -k 6 \\", "the command is cut short"},
      {"hipblaslt-bench -m 8 -n 4 -k 6 $COMMON", "'$COMMON' may hold options"},
      {"hipblaslt-bench ${COMMON} -m 8 -n 4 -k 6", "'${COMMON}' may hold options"},
      {"hipblaslt-bench -m 8 -n 4 -k 6 --flush \"$@\"", "may hold options"},
      {"hipblaslt-bench -m 8 -n 4 -k 6 $(cat flags)", "may hold options"},
      {"hipblaslt-bench -m 8 -n 4 -k 6 `cat flags`", "may hold options"},
      {"hipblaslt-bench -m 8 -n 4 -k 6 %FLAGS%", "may hold options"},
      {"hipblaslt-bench -m 8 -n 4 -k 6 ...", "may hold options"},
      {"hipblaslt-bench $ALL", "may hold options"},
      {"rocblas-bench -f $F -m 8 -n 4 -k 6", "not '$F'"},
      {"hipblaslt-bench -m 8 -n 4 -k 6 \\\n # -r d \\\n --transA T", "a comment ends the command"},
      {"hipblaslt-bench -m 8 -n 4 -k 6\n3 --batch_count 8", "the number 3 belongs to no option"},
      {"hipblaslt-bench -m 8 -n 4 -k 6" + std::string(35, ' ') + "--batch_count 1\n28",
       "the number 28"},
      {"./rocblas-bench -f gem", "the command is cut short"},
      {"rocblas-bench --yaml sizes.yaml", "the sizes are in 'sizes.yaml'"},
      {"$BENCH -m 8 -n 4 -k 6 --transA T", "must name rocblas-bench or hipblaslt-bench"},
  }));
  const Texts rows = imported("hipblaslt-bench -m 1 -n 2 -k 3\n" + command + "\n");
  REQUIRE(rows.size() == 2);
  CHECK(rows[0] == "fp16 NN 1x2x3 ld 1 3 1 1");
  CHECK_THAT(rows[1], containing(reason));
}

TEST_CASE("an unrelated line adds nothing to the command before it") {
  const std::string command = GENERATE(
      "hipblaslt-bench -r bf16_r -m 64 -n 40 -k 24", "hipblaslt-bench -m 64 -n 40 -k 24 ",
      "hipblaslt-bench -m 6 -n 4 -k 2 -r half", "hipblaslt-bench -m 64 -n 40 -k 24 -r bf16_r",
      "hipblaslt-bench -m 6 -n 4 -k 2 --bias_vector",
      "./rocblas-bench -f gemm -r f32_r --transposeA T --transposeB N -m 31 -n 32 -k 33 "
      "--alpha 1 --lda 33 --ldb 33 --beta 0 --ldc 31");
  const std::string line = GENERATE(
      "3 runs with --batch_count 8 follow", "python train.py --precision f32_r --batch_count 8",
      "./other_tool --transA T --batch_count 16", "tool --transA T", "done", "42",
      "--batch_count 8 makes it faster", "# --transA T");
  CAPTURE(command, line);
  CHECK(imported(command + "\n" + line + "\n") == imported(command + "\n"));
}

// The lines of a sample log that are GEMMs, with their ends.
Texts loggedCommands() {
  Texts lines;
  std::istringstream log(sampleLog("hipblaslt.log") + sampleLog("rocblas.log"));
  for (std::string line; std::getline(log, line);) {
    if (line.find("axpy") == line.npos) lines.push_back(line + "\n");
  }
  return lines;
}

TEST_CASE("a logged command reads the same wherever a terminal wraps it") {
  for (const std::string& line : loggedCommands()) {
    const Texts whole = imported(line);
    // A number that is wrapped at the very end cannot be told from other output.
    for (size_t at = 80; at < line.rfind(' '); ++at) {
      CAPTURE(line.substr(0, at));
      REQUIRE(imported(line.substr(0, at) + "\n" + line.substr(at)) == whole);
    }
  }
}

TEST_CASE("a logged command that is cut in the middle of a file is listed, and never completed") {
  const std::string after = GENERATE("\nKilled\n", " [rank1]: step 4 loss 0.3\n", "\n");
  for (const std::string& line :
       {loggedCommands().at(0), loggedCommands().at(2), loggedCommands().at(3)}) {
    const size_t end = std::min({line.find(" --algo 0"), line.find("none"), line.rfind(' ')});
    for (size_t at = line.find(" -m ") + 4; at < end; ++at) {
      const std::string cut = line.substr(0, at) + after;
      CAPTURE(cut);
      const logs::ImportedLogs importedLogs = importedLogsOf(fmt::format("{0}{1}{0}", line, cut));
      REQUIRE(importedLogs.tally.totals().sizes == 1);
      REQUIRE(importedLogs.tally.totals().calls + static_cast<double>(importedLogs.lostLines) == 3);
    }
  }
  CHECK(imported("hipblaslt-bench --api_method c -m 4096 -n 32 -k 10\nKilled\n") ==
        Texts{"1: it starts as a logged call, and is cut short after -k"});
  const std::string sizesOnly =
      loggedCommands().at(2).substr(0, loggedCommands().at(2).find(" --alpha"));
  CHECK(importedLogsOf(sizesOnly + "\n").lostLines == 0);
  CHECK(importedLogsOf(sizesOnly + "\n" + loggedCommands().at(2)).lostLines == 1);
}

TEST_CASE("the halves of two ranks' commands are never blended") {
  const std::string line = loggedCommands().at(0);
  const std::string head = line.substr(0, line.find(" --transA")) + "\n";
  const std::string tail = line.substr(line.find(" --transA"));
  CHECK(importedLogsOf(head + head + tail + tail).tally.totals().calls == 0);
  CHECK(importedLogsOf(head + "step 4\n" + tail).lostLines == 1);
  CHECK(importedLogsOf("0: " + head + "1: " + tail).lostLines == 1);
  CHECK(imported("0: " + head + "0: " + tail) == imported(line));
  CHECK(imported(head + line + tail).at(0) == imported(line).at(0));
}

TEST_CASE("a bench run is one call, with or without its command") {
  const std::string header =
      "transA,transB,m,n,k,a_type,bias_vector,bias_type,hipblaslt-Gflops,us\n";
  const std::string row =
      "    T,N,8,4,6,bf16_r,1,non-supported type,0.1,5\n    --Solution index: 12\n";
  const std::string run = "Is supported 2 / Total solutions: 2\n[0]:" + header + row +
                          "[1]:" + header + row + "Winner: \n[0]:" + header + row;
  const std::string command =
      "$ hipblaslt-bench -m 8 -n 4 -k 6 -r bf16_r --transA T --bias_vector\n";
  const std::string size = "bf16 TN bias 8x4x6 ld 6 6 8 8 +bf16";
  CHECK(imported(run) == Texts{size});
  CHECK(imported(command + run) == Texts{size});
  CHECK_THAT(imported(row).at(0), containing("needs its header"));
  CHECK(imported(run + run) == Texts{size + " *2"});
  CHECK(imported(command + run + command + run) == Texts{size + " *2"});
  CHECK(importedLogsOf(command + run).tally.totals().timedSizes == 1);
  CHECK(imported(header + "T,N,8,4,6") ==
        Texts{"2: the row is cut short, with 5 cells for 10 columns"});
}

}  // namespace
}  // namespace gemmtune::test
