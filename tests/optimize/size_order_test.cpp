#include "optimize/size_order.h"

#include <algorithm>

#include "formats/logs/config_text.h"
#include "optimize/calls.h"
#include "optimize/outcome.h"
#include "optimize/places.h"
#include "optimize/tuning.h"
#include "runtime/api/translation.h"
#include "runtime/shim/settings.h"
#include "support/catch.h"
#include "support/program.h"

namespace gemmtune::test {
namespace {

std::vector<std::string> sizesOn(const std::vector<ProgramCall>& queue) {
  std::vector<std::string> sizes(queue.size());
  std::ranges::transform(queue, sizes.begin(),
                         [](const ProgramCall& call) { return describe(call.subject.shape); });
  return sizes;
}

DeviceInfo hopperGpu() { return {.target = Target::named("sm_90"), .units = 132}; }

PackedLibrary libraryWithTile(const ProblemType& type, std::array<int, 3> tile) {
  PackedProblem problem{type};
  problem.solutions.emplace_back().recipe.passes = {{.tile = tile, .threads = 256}};
  return {.problems = {problem}};
}

}  // namespace

TEST_CASE("a model's weights are tuned in the order of their time, and make no ladder") {
  const auto queue =
      sizesToTune({programCall(1024, 16, 4096, 1), programCall(4096, 16, 4096, 5),
                   programCall(14336, 16, 4096, 9), programCall(128256, 16, 4096, 3)},
                  false);
  CHECK(sizesOn(queue) == std::vector<std::string>{"14336x16x4096", "4096x16x4096",
                                                   "128256x16x4096", "1024x16x4096"});
}

TEST_CASE("a side that varies gets a ladder that speaks for every length in its range") {
  const int side = GENERATE(0, 1, 2);
  const auto callAt = [&](int64_t length) {
    return programCall(side == 0 ? length : 96, side == 1 ? length : 80, side == 2 ? length : 72,
                       length == 333 ? 1e5 : 100);
  };
  std::vector<ProgramCall> calls;
  for (int64_t length = 3; length < 3000; length += 11) calls.push_back(callAt(length));
  const std::vector<ProgramCall> queue = sizesToTune(calls, false);
  CHECK(queue.size() < 30);
  CHECK(queue.front().subject.shape == callAt(333).subject.shape);

  PackedLibrary library{.problems = {{}}};
  for (const ProgramCall& rung : queue) {
    // The process that replays it gets only the recorded call.
    const ProgramCall again = programCallOf(rung.recorded).value();
    CHECK(again.subject.shape == rung.subject.shape);
    library.verdicts[again.key].push_back({again.subject.shape, 0, 0, 2, 1, 1});
  }
  int64_t served = 0;
  for (int64_t length = 1; length <= 3100; length += 2) {
    served += outcomeOf(callAt(length), library, {}).served ? 1 : 0;
  }
  CHECK(served == (2995 - 3) / 2 + 1);
}

TEST_CASE("a few lengths of one weight are each tuned at their own size, before any other rung") {
  const auto queue = sizesToTune(
      {programCall(96, 16, 72, 2), programCall(96, 61, 72, 1), programCall(96, 1000, 72, 900)},
      false);
  REQUIRE(queue.size() > 3);
  CHECK(sizesOn({queue.begin(), queue.begin() + 3}) ==
        std::vector<std::string>{"96x1000x72", "96x16x72", "96x61x72"});
}

TEST_CASE("calls beside a rung that did not win are tuned, until they are served or hopeless") {
  std::vector<ProgramCall> calls;
  for (int64_t length = 1001; length < 1100; ++length)
    calls.push_back(programCall(96, length, 72, 1));
  std::vector<const ProgramCall*> all(calls.size());
  std::ranges::transform(calls, all.begin(), [](const ProgramCall& call) { return &call; });
  PackedLibrary library{.problems = {{}}};
  std::vector<Verdict>& verdicts = library.verdicts[calls.front().key];
  const auto setRungs = [&](double below, double above) {
    verdicts = {{programCall(96, 1000, 72, 1).subject.shape, 0, 0, 2, below, below < 2 ? 1 : 0},
                {programCall(96, 1100, 72, 1).subject.shape, 0, 0, 2, above, above < 2 ? 1 : 0}};
  };
  setRungs(1, 1);
  CHECK(callsInOpenGaps(all, library, {}).empty());
  setRungs(3, 3);
  CHECK(callsInOpenGaps(all, library, {}).empty());

  setRungs(1, 3);
  CHECK(sizesOn(callsInOpenGaps(all, library, {})) ==
        std::vector<std::string>{"96x1013x72", "96x1038x72", "96x1062x72", "96x1087x72"});
  for (int round = 0; round < 3; ++round) {
    for (const ProgramCall& call : callsInOpenGaps(all, library, {})) {
      verdicts.push_back({call.subject.shape, 0, 0, 2, 1, 1});
    }
  }
  CHECK(callsInOpenGaps(all, library, {}).empty());
  CHECK(verdicts.size() < 15);
  CHECK(std::ranges::all_of(
      calls, [&](const ProgramCall& call) { return outcomeOf(call, library, {}).served; }));
}

TEST_CASE("between a GPU's wins, a call that fills too little of the last wave is tuned itself") {
  const auto callAt = [](int64_t tokens) {
    RecordedCall recorded = programCall(int64_t{132} * 128, tokens, 4096).recorded;
    recorded.sample.device.backend = Backend::Cuda;
    return programCallOf(recorded).value();
  };
  // Each 256 tokens are a wave, which takes 100 us for ours and 105 us for the vendor.
  PackedLibrary library = libraryWithTile(callAt(1).subject.type, {128, 256, 16});
  library.verdicts[callAt(1).key] = {{callAt(1024).subject.shape, 0, 0, 420, 400, 1},
                                     {callAt(1280).subject.shape, 0, 0, 525, 500, 1}};
  const ProgramCall early = callAt(1032);
  const ProgramCall late = callAt(1272);
  const CallOutcome outcome = outcomeOf(early, library, hopperGpu());
  CHECK_FALSE(outcome.served);
  CHECK(outcome.microseconds > 490);
  CHECK(outcomeOf(late, library, hopperGpu()).served);
  CHECK(sizesOn(callsInOpenGaps({&early, &late}, library, hopperGpu())) == sizesOn({early}));
}

TEST_CASE("experts and 4-bit weights get ladders along their tokens, and verdicts of their own") {
  const auto callAt = [](int form, int64_t tokens) {
    RecordedCall recorded =
        (form == 2 ? programCall(128, 256, tokens) : programCall(128, tokens, 256)).recorded;
    gemmtune_call& call = recorded.sample.call;
    recorded.sample.device.backend = Backend::Cuda;
    call.a.type = call.b.type = call.c.type = call.d.type = GEMMTUNE_BF16;
    call.batch = form < 3 ? 4 : 1;
    call.batch_mode = std::array{GEMMTUNE_STRIDED, GEMMTUNE_RAGGED_N, GEMMTUNE_RAGGED_K,
                                 GEMMTUNE_STRIDED, GEMMTUNE_STRIDED}
                          .at(form);
    if (form == 2) call.b = {nullptr, GEMMTUNE_BF16, GEMMTUNE_TRANSPOSE, 256};
    if (form >= 3) {
      const int64_t depth = form == 3 ? 64 : 128;
      call.a = {nullptr, GEMMTUNE_I4, GEMMTUNE_TRANSPOSE, 256};
      call.block_scales_a = {nullptr, GEMMTUNE_BF16, GEMMTUNE_OFFSET_ZERO_POINT, 1, depth,
                             128,     256 / depth};
    }
    return programCallOf(recorded).value();
  };
  const int form = GENERATE(1, 2, 3, 4);
  CHECK(callAt(form, 8).key != callAt(form - 1, 8).key);
  PackedLibrary library = libraryWithTile(callAt(form, 8).subject.type, {64, 8, 64});
  for (const ProgramCall& rung : sizesToTune({callAt(form, 8), callAt(form, 512)}, false)) {
    const ProgramCall again = programCallOf(rung.recorded).value();
    CHECK(again.subject.shape == rung.subject.shape);
    CHECK_FALSE(logs::whyUntunable(again.subject.type));
    library.verdicts[again.key].push_back({again.subject.shape, 0, 0, 2, 1, 1});
  }
  CHECK(outcomeOf(callAt(form, 201), library, hopperGpu()).served);
  CHECK_FALSE(outcomeOf(callAt(form, 520), library, hopperGpu()).served);
}

TEST_CASE("a long tail is left out, but no batch-invariant weight is") {
  std::vector calls{programCall(4000, 2, 4000, 1e9)};
  for (int64_t side = 10; side < 110; ++side) calls.push_back(programCall(side, 2, side + 1, 1));
  CHECK(sizesToTune(calls, false).size() == 32);
  const std::vector<ProgramCall> queue = sizesToTune(calls, true);
  REQUIRE(queue.size() == 2 * calls.size());
  CHECK(queue.at(calls.size() - 1).subject.shape.n == 2);
  CHECK(queue.at(calls.size()).subject.shape.n == 1);
}

TEST_CASE("tf32x3 is tried only where it is allowed, by the user and by the program") {
  ProgramCall call = programCall(64, 64, 64);
  const auto isTried = [&](bool allowed, const char* architecture) {
    return typesFor(call, {allowed}, Target::named(architecture)).front().a.multiplied ==
           DataType::TF32x3;
  };
  CHECK(isTried(true, "sm_90"));
  CHECK_FALSE(isTried(false, "sm_90"));
  CHECK_FALSE(isTried(true, "sm_75"));
  CHECK_FALSE(isTried(true, "avx2"));
  call.recorded.sample.settings[gpu_setting::kMathMode] = 2 | 16;
  CHECK_FALSE(isTried(true, "sm_90"));
}

TEST_CASE("a call in TF32 math mode gets no other arithmetic, and no verdict of an fp32 call") {
  const ProgramCall plain = programCall(64, 64, 64);
  RecordedCall recorded = plain.recorded;
  recorded.sample.call.multiply_a = recorded.sample.call.multiply_b = GEMMTUNE_TF32;
  const ProgramCall call = programCallOf(recorded).value();
  CHECK(call.key != plain.key);
  for (const Permissions permissions : {Permissions{}, {true, false}, {false, true}}) {
    for (const ProblemType& type : typesFor(call, permissions, Target::named("sm_90"))) {
      CHECK(type.a.multiplied == DataType::TF32);
      CHECK(type.b.multiplied == DataType::TF32);
    }
  }
  // Without verdicts, the type alone decides.
  for (const ProblemType& type : typesFor(plain, {true}, Target::named("sm_90"))) {
    const bool isExact = type.a.multiplied == DataType::F32;
    CHECK(serves(type, translate(plain.recorded.sample.call).problemKey) == isExact);
  }
}

TEST_CASE("a program is known by its script or executable, and else by its whole command") {
  const std::string script = newFile("model.py", "");
  const std::string executable = newScript("");
  const std::string launcher = newScript("");
  CHECK(identityOf({"python", script}) == identityOf({launcher, "python3", "-u", script, "8"}));
  CHECK(identityOf({"python", script}) != identityOf({"python", newFile("model.py", "")}));
  CHECK(identityOf({executable, "8"}) == identityOf({"srun", executable, newFile("data", "")}));
  CHECK(identityOf({launcher, executable}) != identityOf({launcher, newScript("")}));
  CHECK(identityOf({"/bin/sh", "-c", "one"}) != identityOf({"/bin/sh", "-c", "two"}));
  CHECK(identityOf({"serve", "one"}) != identityOf({"serve", "two"}));
}

}  // namespace gemmtune::test
