#include <cmath>

#include "formats/logs.h"

namespace gemmtune::test {
namespace {

TEST_CASE("sizes are ranked by time, not by work or by calls alone") {
  const logs::ImportedLogs importedLogs = importedLogsOf(
      "m,n,k,type,count\n16,16,16,s,10\n4096,4096,4096,h,2\n4096,4096,4095,s,1\n32,32,32,s,500\n");
  const auto depthsOf = [&](logs::Selection selection) {
    std::vector<int64_t> depths;
    for (const logs::RankedSize& size : importedLogs.tally.ranked(selection))
      depths.push_back(size.shape.k);
    return depths;
  };
  CHECK(depthsOf({}) == std::vector<int64_t>{4095, 32, 4096, 16});
  CHECK(depthsOf({.top = 1}) == std::vector<int64_t>{4095});
  CHECK(depthsOf({.cover = 0.99}) == std::vector<int64_t>{4095, 32, 4096});
}

TEST_CASE("a full tally forgets short sizes, and keeps the whole count of a long one") {
  std::string table = "m,n,k\n";
  for (int m = 1; m <= 100; ++m) table += fmt::format("{},8,8\n512,512,512\n", m);
  const logs::ImportedLogs importedLogs = importedLogsOf(table, {.tally = logs::Tally(8)});
  CHECK(importedLogs.tally.totals().sizes <= 8);
  CHECK(importedLogs.tally.totals().calls == 200);
  CHECK(importedLogs.tally.ranked({}).at(0).calls == 100);
  CHECK_THAT(importedLogs.notices().at(0), containing("forgotten"));
}

std::string mklCall(int side, std::string_view time) {
  return fmt::format("MKL_VERBOSE SGEMM(N,N,{0},{0},{0},0x1,0x2,{0},0x3,{0},0x4,0x5,{0}) {1}\n",
                     side, time);
}

TEST_CASE("logged times rank sizes, whatever their units") {
  const std::string log =
      GENERATE(mklCall(512, "500000ns") + mklCall(512, "500us") + mklCall(8, "4.5ms") +
                   mklCall(8, "0.0045s"),
               std::string("m,n,k,count,time (ms)\n512,512,512,2,0.5\n8,8,8,1,9\n"),
               std::string("m;n;k;us\n512;512;512;0,5\n8;8;8;4,5\n"),
               std::string("GemmTunableOp_float_NN,nn_512_512_512,Default,1\nGemmTunableOp_float_"
                           "NN,nn_8_8_8,Default,9\n"),
               replacedIn("@512x512:512x512,1\n@8x8:8x8,9\n", "@",
                          "dnnl_verbose,exec,cpu,matmul,x,undef,src_f32::blocked:ab:f0 "
                          "wei_f32::blocked:ab:f0 dst_f32::blocked:ab:f0,,,"));
  CAPTURE(log);
  const std::vector<logs::RankedSize> kept = importedLogsOf(log).ranked({.cover = 0.8});
  REQUIRE(kept.size() == 1);
  CHECK(kept[0].shape.m == 8);
  CHECK(std::abs(kept[0].share - 0.9) < 1e-9);
}

TEST_CASE("sizes with no time are estimated for their own kind of device, on the logged scale") {
  const auto first = [](const std::string& log) {
    return importedLogsOf(log).ranked({}).at(0).shape.m;
  };
  // Starting a call costs a GPU more than these small products do.
  CHECK(first("m,n,k,count\n16,16,16,100\n512,512,512,1\n") == 16);
  CHECK(first("m,n,k,count,device_kind\n16,16,16,100,cpu\n512,512,512,1,cpu\n") == 512);
  CHECK_THAT(importedLogsOf("m,n,k,us\n8,8,8,-1\n").notices().at(0),
             containing("so it is estimated"));
  CHECK(first(mklCall(512, "9s") + mklCall(1024, "")) == 1024);
}

TEST_CASE("a call that shows in two of a vendor's logs counts once") {
  const std::string trace = sampleLog("rocblas_trace.log");
  CHECK(imported(trace + sampleLog("rocblas.log")) == imported(trace));
  CHECK(importedLogsOf(trace + trace).tally.totals().calls == 10);
  CHECK(importedLogsOf(trace + sampleLog("rocblas.log")).notices() ==
        Texts{"calls that show in two kinds of log are counted once: 3"});
  CHECK(importedLogsOf("m,n,k\n8,8,8\n", importedLogsOf(mklCall(8, "1us"))).tally.totals().calls ==
        2);
}

TEST_CASE("each size is timed with the beta of most of its calls") {
  const auto betasOf = [](const logs::ImportedLogs& importedLogs) {
    const Config config = read(logs::configText(importedLogs.ranked({}), "5"));
    const Group& group = config.problems.at(0).groups.at(0);
    std::vector<double> betas;
    betas.reserve(group.sizes.size());
    for (const Shape& shape : group.sizes) {
      betas.push_back(group.betas.contains(shape) ? group.betas.at(shape)
                                                  : config.settings.inputs.beta);
    }
    return betas;
  };
  CHECK(betasOf(importedLogsOf("m,n,k,beta,count\n8,8,8,1,9\n8,8,8,0,1\n4,4,4,0,2\n")) ==
        std::vector<double>{1, 0});
  CHECK(betasOf(importedLogsOf("m,n,k,beta,count\n8,8,8,0,9\n4,4,4,-0.5,2\n")) ==
        std::vector<double>{0, 1});
  CHECK(betasOf(importedLogsOf("GemmTunableOp_float_NN,nn_8_8_8,BLAS_PARAMS: - { function: matmul, "
                               "beta: 1.0, M: 8 }\n")) == std::vector<double>{1});
  CHECK(betasOf(importedLogsOf(mklCall(8, "1us"))) == std::vector<double>{0});
  CHECK(betasOf(importedLogsOf(mklCall(8, "1us"), {.readsC = true})) == std::vector<double>{1});
  CHECK_THAT(importedLogsOf(mklCall(8, "1us")).notices().at(0), containing("no beta from oneMKL"));
}

}  // namespace
}  // namespace gemmtune::test
