#include "store/schema.h"

#include <fmt/format.h>

#include <cstdlib>
#include <sstream>

#include "base/error.h"
#include "gemm/encoding.h"

namespace gemmtune {
namespace {

constexpr int kFormatVersion = 1;
constexpr int kApplicationId = 0x47544e45;  // "GTNE"

// A `description` is a Case, and an `info` a DeviceInfo.
constexpr std::pair<std::string_view, std::string_view> kTables[] = {
    {"settings", "(key TEXT PRIMARY KEY, device TEXT NOT NULL, method TEXT NOT NULL)"},
    {"cases", "(key TEXT PRIMARY KEY, description TEXT NOT NULL)"},
    {"recipes",
     "(key TEXT PRIMARY KEY, name TEXT NOT NULL, solution TEXT NOT NULL, abi INTEGER NOT NULL,"
     " recipe TEXT NOT NULL)"},
    {"binaries",
     "(recipe TEXT PRIMARY KEY, source TEXT NOT NULL, fingerprint TEXT NOT NULL UNIQUE)"},
    {"measurements",
     "(setting TEXT NOT NULL REFERENCES settings, recipe TEXT NOT NULL REFERENCES recipes,"
     " subject TEXT NOT NULL REFERENCES cases, stage TEXT NOT NULL, status TEXT NOT NULL,"
     " reason TEXT NOT NULL, microseconds TEXT NOT NULL,"
     " taken TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP,"
     " PRIMARY KEY (setting, subject, recipe, stage)) WITHOUT ROWID"},
    {"finished_run", "(device TEXT NOT NULL, info TEXT NOT NULL, timing TEXT NOT NULL)"},
    {"winners",
     "(name TEXT NOT NULL, recipe TEXT NOT NULL, description TEXT NOT NULL,"
     " microseconds REAL NOT NULL)"},
    {"untuned", "(description TEXT NOT NULL, reason TEXT NOT NULL)"},
    {"unreached", "(description TEXT NOT NULL, shapes TEXT NOT NULL)"},
    {"spaces", "(description TEXT NOT NULL, candidates INTEGER NOT NULL)"},
    {"rejections", "(description TEXT NOT NULL, reason TEXT NOT NULL, permutations TEXT NOT NULL)"},
    {"comparisons",
     "(description TEXT PRIMARY KEY, recipe TEXT NOT NULL, info TEXT NOT NULL, peer TEXT NOT NULL,"
     " microseconds TEXT NOT NULL, peer_microseconds TEXT NOT NULL)"},
    {"peaks",
     "(info TEXT PRIMARY KEY, fp32_gflops REAL NOT NULL, gigabytes_per_second REAL NOT NULL)"},
};

int numberFrom(Database& database, std::string_view sql) {
  return std::stoi(database.run(sql)[0][0]);
}

void requireOurFormat(Database& database, const std::filesystem::path& file) {
  if (numberFrom(database, "PRAGMA application_id") != kApplicationId) {
    throw InputError("{} is not a gemmtune results file", file.string());
  }
  if (const int version = numberFrom(database, "PRAGMA user_version"); version > kFormatVersion) {
    throw InputError("{} has format {}, from a newer gemmtune; this one reads format {}",
                     file.string(), version, kFormatVersion);
  }
}

// A missing table is created empty, so adding a table needs no new format.
void addMissingTables(Database& database, std::string_view schema) {
  for (const auto& [name, columns] : kTables) {
    if (database.run("SELECT 1 FROM main.sqlite_master WHERE name = ?", {name}).empty()) {
      database.run(fmt::format("CREATE TABLE {}.{} {}", schema, name, columns));
    }
  }
}

}  // namespace

Database openResultsFile(const std::filesystem::path& file, Access access) {
  Database database(file, access);
  if (access == Access::Read) {
    requireOurFormat(database, file);
    database.run("PRAGMA temp_store = MEMORY");
    addMissingTables(database, "temp");
    return database;
  }
  // Under an exclusive lock a file leaves WAL mode without needing shared memory.
  if (isInWalMode(file)) database.run("PRAGMA locking_mode = EXCLUSIVE");
  database.transaction([&] {
    if (numberFrom(database, "SELECT count(*) FROM sqlite_master") == 0) {
      database.run(fmt::format("PRAGMA application_id = {}", kApplicationId));
      database.run(fmt::format("PRAGMA user_version = {}", kFormatVersion));
    }
    requireOurFormat(database, file);
    addMissingTables(database, "main");
  });
  // A rollback journal works on network file systems, where WAL mode does not.
  database.run("PRAGMA journal_mode = DELETE");
  database.run("PRAGMA synchronous = NORMAL");
  database.run("PRAGMA locking_mode = NORMAL");
  // The lock is released at the next read.
  database.run("SELECT count(*) FROM sqlite_master");
  return database;
}

std::string samplesText(const std::vector<double>& samples) {
  return fmt::format("{}", fmt::join(samples, " "));
}

std::vector<double> samplesIn(const std::string& text) {
  std::vector<double> samples;
  char* end = nullptr;
  for (const char* rest = text.c_str();; rest = end) {
    const double sample = std::strtod(rest, &end);
    if (end == rest) return samples;
    samples.push_back(sample);
  }
}

std::string shapesText(const std::vector<Shape>& shapes) {
  std::string text;
  for (const Shape& shape : shapes) {
    fmt::format_to(std::back_inserter(text), "{} {} {} {}", shape.m, shape.n, shape.batch, shape.k);
    for (const auto& [element, ld, batch] : {shape.a, shape.b, shape.c, shape.d}) {
      fmt::format_to(std::back_inserter(text), " {} {} {}", element, ld, batch);
    }
    text += '\n';
  }
  return text;
}

std::vector<UntunedSize> untunedIn(Database& database) {
  std::vector<UntunedSize> sizes;
  for (const auto& row : database.run("SELECT description, reason FROM untuned ORDER BY rowid")) {
    sizes.push_back({decode<Case>(row[0]), row[1]});
  }
  for (const auto& row : database.run("SELECT description, shapes FROM unreached ORDER BY rowid")) {
    Case subject = decode<Case>(row[0]);
    Shape& shape = subject.shape;
    for (std::istringstream in(row[1]); in >> shape.m >> shape.n >> shape.batch >> shape.k;) {
      for (Strides* strides : {&shape.a, &shape.b, &shape.c, &shape.d}) {
        in >> strides->element >> strides->ld >> strides->batch;
      }
      sizes.push_back({subject, "the budget ended first"});
    }
  }
  return sizes;
}

std::vector<SpaceSummary> spacesIn(Database& database) {
  std::vector<SpaceSummary> spaces;
  for (const auto& row :
       database.run("SELECT description, candidates FROM spaces ORDER BY rowid")) {
    SpaceSummary& space =
        spaces.emplace_back(SpaceSummary{decode<Case>(row[0]).type, std::stoull(row[1])});
    for (const auto& rejection : database.run(
             "SELECT reason, permutations FROM rejections WHERE description = ?", {row[0]})) {
      space.rejections[rejection[0]] = std::stoull(rejection[1]);
    }
  }
  return spaces;
}

}  // namespace gemmtune
