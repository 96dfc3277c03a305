// Where a tuning keeps its measurements, and what it makes of its winners.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "runtime/library_file.h"
#include "store/results.h"
#include "tune/sweep/sweep.h"

namespace gemmtune {

struct Published {
  std::vector<std::optional<std::filesystem::path>> logic;  // by problem
  std::optional<std::filesystem::path> library, report;
  std::vector<std::string> notices;
  std::vector<std::string> shortfalls;  // why the run counts as failed
};

// Returns the bytes of the library that a LibraryClient section asks for, and adds failed checks to
// `failures`. The caller must hold the device's lock.
std::string packTunedLogic(const std::vector<LogicFile>& sources, WorkerClient& worker,
                           Observer& observer, std::vector<std::string>& failures);

// tune() calls these once each, in this order, and the last two under the device's lock.
class Destination {
 public:
  virtual ~Destination() = default;

  // Returns how much of a budget to hold back for publish().
  virtual double closingSeconds(double /*budgetSeconds*/) const { return 0; }
  // Opens the store of measurements. Throws InputError if the results could not be written there.
  virtual Results& open(const Plan& plan, const Config& config, const DeviceInfo& device) = 0;
  // Adds earlier runs' winners to the plan, and sets the sweep's options that publish() relies on.
  virtual void prepare(Plan& plan, const Config& config, const DeviceInfo& device,
                       SweepOptions& sweeping) = 0;
  virtual Published publish(std::vector<ProblemResult>& problems, const Config& config,
                            WorkerClient& worker, Observer& observer) = 0;
};

// Publishes to a command's OUT: results.db, tables, logic, the report, and a library if the config
// asks for one. These are merged with what earlier runs left there. The earlier files stay
// untouched if the run has no winner, or would leave fewer results for the config's sizes.
class FolderDestination : public Destination {
 public:
  explicit FolderDestination(std::filesystem::path folder) : folder_(std::move(folder)) {}

  double closingSeconds(double budgetSeconds) const override;
  Results& open(const Plan& plan, const Config& config, const DeviceInfo& device) override;
  void prepare(Plan& plan, const Config& config, const DeviceInfo& device,
               SweepOptions& sweeping) override;
  Published publish(std::vector<ProblemResult>& problems, const Config& config,
                    WorkerClient& worker, Observer& observer) override;

 private:
  std::filesystem::path folder_;
  std::optional<Results> results_;
};

// Publishes to a library in memory, which has times only at the tuned sizes. A solution that fails
// its checks gets a notice, and stays unverified.
class LibraryDestination : public Destination {
 public:
  // Solutions that are verified in `known`, byte for byte, are not checked again.
  LibraryDestination(Results& results, const PackedLibrary& known)
      : results_(results), known_(known) {}

  Results& open(const Plan& plan, const Config& config, const DeviceInfo& device) override;
  void prepare(Plan& plan, const Config& config, const DeviceInfo& device,
               SweepOptions& sweeping) override;
  Published publish(std::vector<ProblemResult>& problems, const Config& config,
                    WorkerClient& worker, Observer& observer) override;

  PackedLibrary takeLibrary() { return std::move(library_); }

 private:
  Results& results_;
  const PackedLibrary& known_;
  PackedLibrary library_;
};

}  // namespace gemmtune
