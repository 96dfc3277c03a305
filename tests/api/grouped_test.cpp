// Grouped GEMMs, with any size per group, through the C API.
#include <deque>

#include "api/libraries.h"
#include "support/catch.h"
#include "support/trial.h"

namespace gemmtune::test {
namespace {

// Only its size of 40 x 24 x 16 is tuned, with a solution that needs workspace.
const LibraryHandle& libraryForGroups() {
  static const LibraryHandle library = [] {
    Sample sample = sampleOf(blockedFamily(), {}, {}, hostPlatform().target());
    sample.cases = {{{}, denseShape({}, 40, 24, 1, 16)}};
    return openLibrary(fileOf(libraryOf(hostPlatform(), {sample})));
  }();
  return library;
}

struct GroupsOfAnySize {
  GroupsOfAnySize() {
    for (const auto [m, n, batch, k] : {std::array<int64_t, 4>{7, 3, 2, 90},
                                        {0, 5, 1, 5},
                                        {40, 24, 1, 16},
                                        {9, 33, 1, 0},
                                        {65, 1, 3, 17}}) {
      const auto number = static_cast<double>(calls.size());
      const Case subject{{},
                         denseShape({}, m, n, batch, k),
                         {.alpha = 1 + number, .beta = 2 - number, .seed = calls.size()}};
      calls.push_back(publicCall(
          {}, trials.emplace_back(hostPlatform(), single, subject, Fit::Margins).call()));
    }
  }

  gemmtune_status run(size_t bytes = 0) {
    std::vector<std::byte> workspace(bytes);
    return gemmtune_grouped_gemm(libraryForGroups().get(), calls.data(), calls.size(),
                                 workspace.data(), bytes, nullptr);
  }

  ApiGemm single{libraryForGroups(), {}};
  std::deque<Trial> trials;
  std::vector<gemmtune_call> calls;
};

TEST_CASE("a grouped GEMM computes each group, with the workspace that it asks for or none") {
  GroupsOfAnySize groups;
  size_t bytes = 0;
  REQUIRE(gemmtune_grouped_workspace_bytes(libraryForGroups().get(), groups.calls.data(),
                                           groups.calls.size(), &bytes) == GEMMTUNE_OK);
  int64_t most = 0;
  for (const Trial& trial : groups.trials) most = std::max(most, trial.call().workspaceBytes);
  CHECK(most > 0);
  CHECK(bytes == static_cast<size_t>(most));
  REQUIRE(groups.run(GENERATE(true, false) ? bytes : 0) == GEMMTUNE_OK);
  for (Trial& trial : groups.trials) CHECK_NO_FAULT(trial.fault());
  CHECK(gemmtune_grouped_gemm(libraryForGroups().get(), nullptr, 0, nullptr, 0, nullptr) ==
        GEMMTUNE_OK);
}

TEST_CASE("a grouped GEMM takes the structs of an earlier release") {
  constexpr size_t kBytes = offsetof(gemmtune_call, tuned_only);
  GroupsOfAnySize groups;
  std::vector<int64_t> earlier(groups.calls.size() * kBytes / sizeof(int64_t));
  for (size_t index = 0; index < groups.calls.size(); ++index) {
    groups.calls[index].struct_size = kBytes;
    std::memcpy(&earlier[index * kBytes / sizeof(int64_t)], &groups.calls[index], kBytes);
  }
  REQUIRE(gemmtune_grouped_gemm(libraryForGroups().get(),
                                reinterpret_cast<gemmtune_call*>(earlier.data()),
                                groups.calls.size(), nullptr, 0, nullptr) == GEMMTUNE_OK);
  for (Trial& trial : groups.trials) CHECK_NO_FAULT(trial.fault());
}

TEST_CASE("a bad group is named, and no group runs") {
  GroupsOfAnySize groups;
  const std::vector<std::byte> before = groups.trials[0].bytesOfD();
  const gemmtune_call last = groups.calls[4];
  const auto refused = [&](gemmtune_status status, const std::string& words) {
    CHECK(groups.run() == status);
    CHECK_THAT(gemmtune_last_error(), containing("group 4: ") && containing(words));
    groups.calls[4] = last;
  };
  groups.calls[4].a.ld = 64;
  refused(GEMMTUNE_INVALID_ARGUMENT, "A's ld is 64");
  groups.calls[4].d.data = nullptr;
  refused(GEMMTUNE_INVALID_ARGUMENT, "D's data is null");
  groups.calls[4].struct_size -= 8;
  refused(GEMMTUNE_INVALID_ARGUMENT, "struct_size");
  groups.calls[4].activation = GEMMTUNE_RELU;
  refused(GEMMTUNE_NO_KERNEL, "has no kernel");
  CHECK((groups.trials[0].bytesOfD() == before));
  CHECK(gemmtune_grouped_gemm(libraryForGroups().get(), nullptr, 1, nullptr, 0, nullptr) ==
        GEMMTUNE_INVALID_ARGUMENT);
}

}  // namespace
}  // namespace gemmtune::test
