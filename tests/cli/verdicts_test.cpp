// A check's verdict belongs to the bytes that were checked.
#include <fmt/core.h>

#include "base/files.h"
#include "formats/logic/logic.h"
#include "store/database.h"
#include "support/catch.h"
#include "support/program.h"
#include "support/sandbox.h"

namespace gemmtune::test {
namespace {

// One candidate, tuned into a folder with a kernel cache of its own.
struct CheckedTuning {
  CheckedTuning() { REQUIRE(tune().status == 0); }

  Outcome tune() const { return tune(quickCompiler); }
  Outcome tune(const std::string& compiler) const {
    return runEngine({"tune", config, out, "--device", "cpu"},
                     {"GEMMTUNE_CACHE=" + cache.string(), "GEMMTUNE_CXX=" + compiler});
  }
  std::string fingerprint() const {
    return readLogic(logicFilesIn(out).at(0)).solutions.at(0).fingerprint;
  }

  std::string quickCompiler = newScript(R"(exec c++ "$@" -O0)");
  std::filesystem::path config = TinyConfig{.fork = "", .sizes = "Exact: [8, 8, 1, 8]"}.file();
  std::filesystem::path out = newFolder();
  std::filesystem::path cache = newFolder();
};

TEST_CASE("only the bytes that were checked count as checked, whatever happens to the cache") {
  const CheckedTuning tuning;
  const std::string checked = tuning.fingerprint();
  const auto flipBits = [&] {
    for (const auto& file : std::filesystem::recursive_directory_iterator(tuning.cache)) {
      if (!file.is_regular_file() || file.file_size() < 1000) continue;
      std::string bytes = readFile(file);
      bytes[bytes.size() / 2] ^= 4;
      replaceFile(file, bytes);
    }
  };
  flipBits();
  const Outcome rebuilt = tuning.tune();
  CHECK(rebuilt.status == 0);
  CHECK_THAT(rebuilt.err, containing("compiled") && !containing("size 1"));
  CHECK(tuning.fingerprint() == checked);

  // It has the same version, and gives other bytes.
  const auto twin = newScript(R"(c++ "$@" -O0 || exit; for last; do :; done
                                 [ "$1" = --version ] || echo more >> "$last")");
  flipBits();
  CHECK_THAT(tuning.tune(twin).err, containing("size 1"));
  CHECK(tuning.fingerprint() != checked);
  CHECK(Database(tuning.out / "results.db", Access::Read)
            .run("SELECT recipe FROM measurements WHERE stage = 'exact check'")
            .size() == 2);

  // The same store, as release 0.1 would have left it: both binaries kept, and checks by source.
  Database store(tuning.out / "results.db");
  store.run("DELETE FROM measurements WHERE recipe != ?", {checked});
  store.run("UPDATE measurements SET recipe = (SELECT source FROM binaries)");
  store.run("UPDATE recipes SET key = (SELECT source FROM binaries) WHERE key = ?", {checked});
  store.run("UPDATE measurements SET taken = 'then'");
  store.run("DROP TABLE binaries");
  CHECK(tuning.tune(twin).status == 0);
  CHECK(store.run("SELECT 1 FROM measurements WHERE stage = 'exact check' AND taken != 'then'")
            .size() == 1);
}

}  // namespace
}  // namespace gemmtune::test
