#include <nlohmann/json.hpp>
#include <set>

#include "base/files.h"
#include "formats/config/read_config.h"
#include "formats/logs/config_text.h"
#include "formats/logs/logged_gemm.h"
#include "select/ladders.h"
#include "support/catch.h"
#include "support/program.h"
#include "support/sandbox.h"
#include "tune/plan/plan.h"
#include "tune/plan/proposals.h"
#include "tune/plan/spaces.h"

namespace gemmtune::test {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kImportedTable =
    "m,n,k,trans_a,type,epilogue,count\n"
    "96,24,40,T,fp16,bias+gelu,9\n"
    "64,x,40,T,fp32,none,1\n"
    "32,24,40,T,fp32,none,5\n"
    "16,8,8,N,fp32,none,2\n";

// What make joins for a target, in a workspace that has the shipped fragments too.
Config joinedByMake(const fs::path& workspace, const std::string& target) {
  for (const char* part : {"Makefile", "scripts", "boiler", "footers", "solutions"}) {
    fs::copy(part, workspace / part, fs::copy_options::recursive | fs::copy_options::skip_existing);
  }
  const CommandResult made = runCommand({"make", "-C", workspace, target + ".yaml", "ARCH=sm_90",
                                         "GEMMTUNE=" + enginePath().string()},
                                        kHung);
  INFO(made.output);
  REQUIRE(!made.failure);
  return readConfig(workspace / (target + ".yaml"));
}

TEST_CASE("import makes every type batch-invariant, if it is asked to") {
  const Outcome outcome =
      runEngine({"import", newFile("model.csv", kImportedTable), "--batch-invariant"});
  const Config config = readConfigText("model.yaml", outcome.out);
  CHECK(config.problems.size() == 3);
  for (const Problem& problem : config.problems) CHECK(problem.type.batchInvariant);
}

TEST_CASE("import writes a config that searches the shipped spaces, and lists what it left out") {
  const fs::path log = newFile("model.csv", kImportedTable);
  const fs::path file = log.parent_path() / "model.yaml";
  const Outcome outcome =
      runEngine({"import", log, "-o", file, "--top", "2", "--level", "quick", "--json"});
  REQUIRE(outcome.status == 0);
  CHECK_THAT(outcome.err, containing("model.csv:3: left out: n must be a whole number"));
  const auto report = nlohmann::ordered_json::parse(outcome.out);
  CHECK(report["calls"] == 16);
  CHECK(report["rows"].size() == 2);
  CHECK(report["unread"][0]["line"] == 3);

  Config config = readConfig(file);
  CHECK(config.notices.empty());
  config.problems.at(1).groups.at(0).parameterNames = {"DepthU"};
  resolveSpaces(config, absentDevice(Target::named("sm_90")), std::nullopt);
  CHECK(config.problems.at(0).groups.at(0).permutations > 1);
  CHECK(config.problems.at(1).groups.at(0).permutations == 1);
}

TEST_CASE("an imported size is tuned with its own beta, or with the user's if the log has none") {
  const fs::path log = newFile("model.csv", "m,n,k,beta,ms\n8,8,8,0,7\n4,4,4,1,2\n2,2,2,,1\n");
  const fs::path file = log.parent_path() / "model.yaml";
  const Outcome outcome = runEngine({"import", log, "-o", file, "--beta", "1"});
  CHECK_THAT(outcome.out, containing("100.0% of the logged time"));
  const Config config = readConfig(file);
  const Problem& problem = config.problems.at(0);
  std::vector<double> betas;
  for (const Shape& shape : problem.groups.at(0).sizes) {
    betas.push_back(caseOf(problem.type, problem.groups.at(0), shape, config.settings).inputs.beta);
  }
  CHECK(betas == std::vector<double>{0, 1, 1});
}

TEST_CASE("import writes nothing for bad input, and never over a log") {
  const fs::path log = newFile("model.csv", kImportedTable);
  const fs::path file = log.parent_path() / "model.yaml";
  CHECK(runEngine({"import", log, "-o", log}).status == 2);
  CHECK(readFile(log) == kImportedTable);
  CHECK(runEngine({"import", log, "-o", file, "--cover", "101%"}).status == 2);
  CHECK(runEngine({"import", newFile("notes.txt", "no sizes\n"), "-o", file}).status == 2);
  const Outcome blocks =
      runEngine({"import", newFile("a8w8_blockscale_untuned_gemm.csv", "M,N,K\n8,8,8\n")});
  CHECK(blocks.status == 2);
  CHECK_THAT(blocks.err, containing("all are left out") && !containing("gemmtune reads"));
  CHECK(!exists(file));
}

TEST_CASE("imported fragments are make targets, and replace only earlier imports") {
  const fs::path log = newFile("bert_large.csv", kImportedTable);
  const fs::path workspace = log.parent_path();
  // A type's usual name may be taken by another type.
  replaceFile(workspace / "types/sgemm_tn.yml", readFile("types/dgemm_tn.yml"));
  for (int run = 0; run < 2; ++run) {
    CHECK_THAT(runEngine({"import", log, "--fragments", workspace}).out,
               containing("make hgemm-bias-act_tn_bert-large-hgemm-bias-act-gelu "
                          "sgemm-2_tn_bert-large-sgemm-2 sgemm_nn_bert-large\n"));
  }
  const Config config = joinedByMake(workspace, "hgemm-bias-act_tn_bert-large-hgemm-bias-act-gelu");
  const Group& group = config.problems.at(0).groups.at(1);
  CHECK(group.calls.at(group.sizes.at(0)) == 9);
  CHECK(group.epilogueCases.activations == std::vector<std::string>{"gelu"});

  const fs::path fragment = workspace / "problems/nn/bert-large.yml";
  const std::string written = readFile(fragment);
  const std::string edited = written + "          - Exact: [9, 9, 1, 9]\n";
  CHECK(!exists(workspace / "problems/nn/bert-large.yml.~1~"));
  replaceFile(fragment, edited);
  CHECK_THAT(runEngine({"import", log, "--fragments", workspace}).err, containing("is kept as"));
  CHECK(readFile(workspace / "problems/nn/bert-large.yml.~1~") == edited);
  CHECK(readFile(fragment) == written);

  replaceFile(workspace / "problems/nn/mine.yml", "# mine\n");
  const Outcome refused = runEngine({"import", log, "--fragments", workspace, "--name", "mine"});
  CHECK(refused.status == 2);
  CHECK_THAT(refused.err, containing("mine.yml is in the way"));
  CHECK(!exists(workspace / "problems/tn/mine-sgemm-2.yml"));
}

TEST_CASE("a model's config becomes PyTorch's calls, as a config and as make's targets") {
  const fs::path json = newFile("config.json", R"({"model_type": "gpt2", "dtype": "float16"})");
  const fs::path folder = json.parent_path(), file = folder / "model.yaml";
  const Outcome outcome = runEngine({"import", folder, "--tokens", "1:16", "-o", file, "--json"});
  REQUIRE(outcome.status == 0);
  CHECK(nlohmann::ordered_json::parse(outcome.out)["weights"][0]["tokens"].dump() ==
        "[1,2,4,8,16]");
  const Config config = readConfig(file);
  std::multiset<std::string> kinds;
  for (const Problem& problem : config.problems) {
    const Group& group = problem.groups.at(0);
    const Shape& first = group.sizes.at(0);
    kinds.insert(fmt::format("{}: {} from {}, beta {}", describe(logs::Kind{problem.type}),
                             group.sizes.size(), describe(first),
                             caseOf(problem.type, group, first, config.settings).inputs.beta));
  }
  CHECK(kinds == std::multiset<std::string>{"fp16 NN bias: 20 from 2304x1x768, beta 0",
                                            "fp16 NN: 4 from 2304x1x768, beta 1",
                                            "fp16 TN: 5 from 50257x1x768, beta 0"});

  CHECK_THAT(runEngine({"import", json, "--tokens", "8:24", "--fragments", folder, "--name", "mine",
                        "--level", "quick"})
                 .out,
             containing("make hgemm-bias_nn_mine hgemm_tn_mine\n"));
  CHECK(joinedByMake(folder, "hgemm_tn_mine").problems.at(0).groups.at(0).sizes.size() == 3);

  CHECK_THAT(runEngine({"import", json}).err, containing("such as --tokens 1:8192"));
  CHECK(runEngine({"import", folder, "--tokens", "8", "-o", json}).status == 2);
  CHECK_THAT(readFile(json), containing("model_type"));
}

TEST_CASE("a quantized mixture's config has its types, and a ladder for each weight") {
  const fs::path json = newFile("config.json", R"({"model_type": "gpt_oss", "dtype": "bfloat16"})");
  const fs::path folder = json.parent_path(), file = folder / "model.yaml";
  replaceFile(folder / "hf_quant_config.json", R"({"quantization": {"quant_algo": "NVFP4",
      "exclude_modules": ["*self_attn*"]}})");
  const Outcome outcome =
      runEngine({"import", folder, "--tokens", "2:300", "--fuse-gate", "-o", file, "--json"});
  REQUIRE(outcome.status == 0);
  const nlohmann::ordered_json experts = nlohmann::ordered_json::parse(outcome.out)["weights"][4];
  CHECK(experts["type"] ==
        "fp4 x bf16 as bf16 to bf16 TN scale_ab+gate_interleaved+ragged_n+blocks_a_1x16");
  CHECK(experts["experts"] == 128);
  CHECK(experts["experts_per_token"] == 4);
  CHECK(experts["tokens"].back() == 300);
  size_t ladders = 0;
  for (const Problem& problem : readConfig(file).problems) {
    const Group& group = problem.groups.at(0);
    CHECK(group.unsupported.empty());
    size_t rungs = 0;
    for (const Ladder& ladder : laddersOf(group.sizes)) {
      ++ladders;
      rungs += ladder.rungs.size();
      CHECK(ladder.top.n == (problem.type.isGrouped() ? 1200 : 300));
    }
    CHECK(rungs == group.sizes.size());
  }
  CHECK(ladders == 7);

  CHECK_THAT(runEngine({"import", folder, "--tokens", "8", "--batch-invariant"}).err,
             containing("experts.gate_up_proj: batch invariance with grouped GEMMs"));
  CHECK_THAT(
      runEngine({"import", folder, "--tokens", "8", "--fragments", folder, "--name", "m"}).out,
      containing(" nvfp4gemm-experts-scaled-bias_tn_m-"));
  replaceFile(folder / "hf_quant_config.json", R"({"quant_algo": "FP8", "ignore": ["model*"]})");
  CHECK_THAT(runEngine({"import", folder, "--tokens", "8"}).err,
             containing("none of the language"));
}

TEST_CASE("the most sizes that import keeps, with every stride given, fit make's config") {
  std::string table = "m,n,k,batch,lda,stride_a,stride_b,stride_c,count,beta\n";
  for (size_t m = 1; m <= logs::kMaxKeptSizes + 1; ++m) {
    table += fmt::format("{},8,8,2,2048,0,0,65536,2,{}\n", m, m % 2);
  }
  const fs::path log = newFile("many.csv", table);
  const Outcome outcome =
      runEngine({"import", log, "--fragments", log.parent_path(), "--level", "7"});
  CHECK_THAT(outcome.err, containing("only the limit of 1500 sizes is kept"));
  const Config config = joinedByMake(log.parent_path(), "sgemm_nn_many");
  CHECK(config.problems.at(0).groups.at(1).sizes.size() == logs::kMaxKeptSizes);
}

}  // namespace
}  // namespace gemmtune::test
