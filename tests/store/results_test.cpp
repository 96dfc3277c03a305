#include "store/results.h"

#include <linux/capability.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cmath>
#include <set>

#include "base/error.h"
#include "base/files.h"
#include "gemm/encoding.h"
#include "support/catch.h"
#include "support/program.h"
#include "support/sandbox.h"

namespace gemmtune::test {
namespace {

const std::string kAwkwardText = "'); DROP TABLE measurements; -- \"%s\" {} ?1\n\\ \xc3\xa9";
const MeasurementKey kKey{"setting", "recipe", "case", "stage"};

std::filesystem::path newStore() { return newFolder() / "results.db"; }

// While it lives, permissions hold for root too.
class Unprivileged {
 public:
  Unprivileged() {
    REQUIRE(syscall(SYS_capget, &header_, before_) == 0);
    __user_cap_data_struct reduced[] = {before_[0], before_[1]};
    reduced[0].effective &= ~CAP_TO_MASK(CAP_DAC_OVERRIDE);
    REQUIRE(syscall(SYS_capset, &header_, reduced) == 0);
  }
  ~Unprivileged() { syscall(SYS_capset, &header_, before_); }

 private:
  __user_cap_header_struct header_{_LINUX_CAPABILITY_VERSION_3, 0};
  __user_cap_data_struct before_[2]{};
};

TEST_CASE("measurements come back exactly, from another connection and whatever their text") {
  const auto file = newFolder() / "file:a b%41?mode=ro#'.db";
  Results writer(file);
  const MeasurementKey awkward{kAwkwardText, kAwkwardText, kAwkwardText, kAwkwardText};
  const std::vector<double> samples{1.0 / 3, 2e9, 1e-7};
  writer.add({{kKey, {.samples = samples}}, {awkward, {Status::Crashed, kAwkwardText + "\xff"}}});

  REQUIRE(exists(file));
  Results reader(file, Access::Read);
  CHECK(reader.find(kKey).value().ok());
  CHECK(reader.find(kKey).value().samples == samples);
  CHECK(reader.find(awkward).value().status == Status::Crashed);
  CHECK(reader.find(awkward).value().reason == kAwkwardText + "\xff");
  for (const auto part : {&MeasurementKey::setting, &MeasurementKey::recipe,
                          &MeasurementKey::subject, &MeasurementKey::stage}) {
    MeasurementKey other = kKey;
    other.*part = "%";
    CHECK_FALSE(reader.find(other));
  }

  writer.discard(kKey.setting);
  CHECK_FALSE(reader.find(kKey));
  CHECK(reader.find(awkward));
}

TEST_CASE("measurements that are added together are all stored, or none") {
  const auto file = newStore();
  Results results(file);
  Database(file).run(
      "CREATE TRIGGER full BEFORE INSERT ON measurements WHEN NEW.stage = 'last'"
      " BEGIN SELECT RAISE(ABORT, 'the disk is full'); END");
  CHECK_THROWS_WITH(results.add({{kKey, {}}, {{.stage = "last"}, {}}}),
                    containing("results.db: the disk is full"));
  CHECK_FALSE(results.find(kKey));
  results.add({{kKey, {}}});
  CHECK(results.find(kKey));
}

TEST_CASE("a stage's measurements are listed with their keys") {
  Results results(newStore());
  results.add({{{"s2", "r2", "c2", "stage"}, {Status::Wrong, "why"}},
               {{"s1", "r1", "c1", "stage"}, {.samples = {1, 2}}},
               {{"s1", "r1", "c1", "stage two"}, {}}});
  const auto listed = results.all("stage");
  REQUIRE(listed.size() == 2);
  CHECK(listed[0].second.samples == std::vector<double>{1, 2});
  CHECK(results.find(listed[1].first).value().reason == "why");
  CHECK(listed[1].second.status == Status::Wrong);
}

TEST_CASE("reading changes nothing, and needs no right to write") {
  using std::filesystem::perms;
  const auto file = newStore();
  const auto folder = file.parent_path();
  Results(file).add({{kKey, {}}});
  Database(file).run("DROP TABLE comparisons");
  const std::string before = readFile(file);

  const bool writable = GENERATE(true, false);
  if (!writable) {
    permissions(file, perms::owner_read);
    permissions(folder, perms::owner_read | perms::owner_exec);
  }
  const Unprivileged unprivileged;
  if (!writable) CHECK_THROWS(Results(file));
  CHECK(Results(file, Access::Read).find(kKey));
  CHECK_THROWS(Results(file, Access::Read).add({{kKey, {}}}));
  CHECK_THROWS(Results(folder / "absent.db", Access::Read));
  CHECK(std::distance(std::filesystem::directory_iterator(folder), {}) == 1);
  CHECK((readFile(file) == before));
  permissions(folder, perms::owner_all);
}

TEST_CASE("measurements that wait for a commit are found, and are not lost") {
  const auto file = newStore();
  const MeasurementKey later{.stage = "later"};
  {
    Results results(file);
    results.addSoon({{kKey, {}}});
    results.addSoon({{later, {.samples = {2}}}});
    CHECK(results.find(later).value().median() == 2);
  }
  CHECK(Results(file, Access::Read).find(kKey));
  CHECK(Results(file, Access::Read).find(later));
}

TEST_CASE("a store needs no shared memory, which a network file system cannot give") {
  const auto file = newStore();
  Results(file).add({{kKey, {}}});
  if (GENERATE(false, true)) Database(file).run("PRAGMA journal_mode = WAL");
  // SQLite cannot open this.
  create_directory(std::filesystem::path(file) += "-shm");
  Results writer(file);
  writer.add({{{.stage = "new"}, {}}});
  CHECK_FALSE(isInWalMode(file));
  CHECK(Results(file, Access::Read).find(kKey));
  CHECK(Results(file, Access::Read).find({.stage = "new"}));
}

TEST_CASE("a reader undoes what a killed writer left half done") {
  const auto file = newStore();
  Results(file).add({{kKey, {}}});
  Database writer(file);
  writer.run("PRAGMA cache_size = 1");
  writer.run("BEGIN");
  writer.run("DELETE FROM measurements");
  writer.run("INSERT INTO cases VALUES ('large', zeroblob(1000000))");
  const auto left = newFolder();
  copy(file.parent_path(), left);
  REQUIRE(exists(left / "results.db-journal"));
  CHECK(Results(left / "results.db", Access::Read).find(kKey));
}

TEST_CASE("whatever can change a time changes its key") {
  Results results(newStore());
  std::vector<Case> cases(7);
  cases[1].type.output = DataType::F16;
  cases[2].type.epilogue.activation = true;
  cases[3].shape.b.ld = 1;
  cases[4].inputs.beta = 1;
  cases[5].inputs.a.value = NAN;
  cases[6].inputs.a.value = INFINITY;
  std::vector<DeviceInfo> devices(5);
  devices[1].name = "other";
  devices[2].driver = "newer";
  devices[3].units = 2;
  devices[4].target.architecture = "avx2";

  std::set keys{results.addSetting({}, "another method")};
  for (const Case& subject : cases) keys.insert(results.addCase(subject));
  for (const DeviceInfo& device : devices) keys.insert(results.addSetting(device, "method"));
  CHECK(keys.size() == 1 + cases.size() + devices.size());
  CHECK(keys.contains(results.addSetting({.memoryBytes = 1, .uniqueId = "its twin"}, "method")));
}

TEST_CASE("the last finished run replaces the one before") {
  const auto file = newStore();
  CHECK_FALSE(Results(file).finishedRun());
  const Winner winner{
      {.recipe = {.schedule = GpuSchedule{.splits = 3}, .passes = {{.kernel = kAwkwardText}}},
       .name = kAwkwardText},
      {.shape = denseShape({}, 1, 2, 3, 4), .inputs = {.alpha = 0.1}},
      12.5};
  Results(file).setFinishedRun(
      {.winners = {Winner{{.name = "old"}}}, .untuned = {{}}, .spaces = {{}}});
  Results(file).setFinishedRun({{Backend::Cuda, 1},
                                {.name = kAwkwardText},
                                {.warmups = 5},
                                {Winner{{.name = "z"}}, winner},
                                {{winner.subject, kAwkwardText}},
                                {{{.a = {.transposed = true}}, 7, {{kAwkwardText, 3}}}}});

  const FinishedRun run = Results(file).finishedRun().value();
  CHECK(run.device.text() == "cuda:1");
  CHECK(run.info.name == kAwkwardText);
  CHECK(run.timing.warmups == 5);
  REQUIRE(run.winners.size() == 2);
  CHECK(run.winners[1].name == winner.name);
  CHECK(run.winners[1].recipe == winner.recipe);
  CHECK(encode(run.winners[1].subject) == encode(winner.subject));
  CHECK(run.winners[1].microseconds == 12.5);
  REQUIRE(run.untuned.size() == 1);
  CHECK(run.untuned[0].subject.shape == winner.subject.shape);
  CHECK(run.untuned[0].reason == kAwkwardText);
  REQUIRE(run.spaces.size() == 1);
  CHECK(run.spaces[0].type.a.transposed);
  CHECK(run.spaces[0].candidates == 7);
  CHECK(run.spaces[0].rejections.at(kAwkwardText) == 3);

  Results(file).discard("setting");
  CHECK(Results(file).finishedRun());
}

TEST_CASE("a file that is another program's, or newer, is refused and left as it was") {
  const auto others = newStore();
  Database(others).run("CREATE TABLE addresses (name TEXT)");
  const auto newer = newStore();
  Results(newer).add({{kKey, {}}});
  Database(newer).run("PRAGMA user_version = 1000");
  const auto text = newFile("results.db", std::string(1000, 'x'));

  for (const auto& [file, message] : {std::pair{others, "not a gemmtune results file"},
                                      {newer, "from a newer gemmtune"},
                                      {text, "not a database"}}) {
    const std::string before = readFile(file);
    CHECK_THROWS_WITH(Results(file), containing(file) && containing(message));
    CHECK_THROWS_AS(Results(file), InputError);
    CHECK_THROWS_WITH(Results(file, Access::Read), containing(message));
    CHECK((readFile(file) == before));
  }
}

}  // namespace
}  // namespace gemmtune::test
