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

// The bytes of the library that a LibraryClient section asks for. Why a solution failed its checks
// is added to `failures`. The caller holds the device's lock.
std::string packTunedLogic(const std::vector<LogicFile>& sources, WorkerClient& worker,
                           Observer& observer, std::vector<std::string>& failures);

// tune() calls these once each, in this order, and the last two under the device's lock.
class Destination {
 public:
  virtual ~Destination() = default;

  // How much of a budget publish() needs.
  virtual double closingSeconds(double /*budgetSeconds*/) const { return 0; }
  // Gives the store. Throws InputError if the results could not be kept.
  virtual Results& open(const Plan& plan, const Config& config, const DeviceInfo& device) = 0;
  // Takes up what earlier runs left, and asks the sweep for what publish() needs.
  virtual void prepare(Plan& plan, const Config& config, const DeviceInfo& device,
                       SweepOptions& sweeping) = 0;
  virtual Published publish(std::vector<ProblemResult>& problems, const Config& config,
                            WorkerClient& worker, Observer& observer) = 0;
};

// A command's OUT: results.db, tables, logic, the report, and a library if the config asks for one.
// They are joined with what earlier runs left there. Nothing is written over those if the run has
// no winner, or would leave fewer results than OUT has for the config's sizes.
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

// A verified library in memory. It has times only at the tuned sizes, since nothing is probed. A
// solution that fails its checks gets a notice, and stays unverified.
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
