#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "runtime/api/kernel_table.h"
#include "runtime/api/memo.h"
#include "runtime/api/translation.h"
#include "runtime/api/untuned_log.h"

namespace gemmtune {

struct OpenOptions {
  std::optional<DeviceId> device;
  std::string untunedLog;  // none if empty
  int threads = 0;
};

// What serves a call. For a shim, a missing kernel is as common as a solution, so it is a result
// and not an exception.
struct Decision {
  const KernelTable* kernelTable = nullptr;  // null if nothing does
  Choice choice;
  gemmtune_status status = GEMMTUNE_OK;
  std::shared_ptr<const std::string> reason;
  bool batchInvariant = false;
};

// A library file on its device. Threads may share it.
class OpenLibrary {
 public:
  // Throws Refusal.
  OpenLibrary(const std::string& path, const OpenOptions& options);
  ~OpenLibrary();

  const std::string& deviceText() const { return deviceText_; }
  const DeviceInfo& deviceInfo() const { return device_->info(); }
  const LibraryFile& file() const { return file_; }
  const KernelTable& kernelTable(size_t problem);

  // The product must not be empty. Throws Refusal if its strides are invalid.
  Decision decide(const Translation& translation, int64_t workspaceLimit = INT64_MAX);
  // Runs the call, with the workspace that it has, if anything serves it.
  Decision run(Translation& translation);
  void run(const KernelTable& kernelTable, size_t solution, Translation& translation) const;

  // Returns whether a batch-invariant type that serves the call was tuned at its M and K.
  bool hasInvariantWeight(const Translation& translation);

  bool logsUntuned() const { return log_.has_value(); }
  void logIfUntuned(const Translation& translation);

 private:
  // All that a decision depends on.
  struct MemoKey {
    ProblemKey problemKey;
    Shape shape;
    int64_t misaligned;  // a bit each for A, B and D
    int64_t workspaceLimit;
    int64_t expectedColumns;
  };

  Decision fastestWithin(const Translation& translation, int64_t workspaceLimit);
  Decision recall(const Translation& translation, int64_t workspaceLimit);
  Decision decideAnew(const Translation& translation, int64_t workspaceLimit);
  std::optional<size_t> invariantProblemFor(const Translation& translation);
  Decision decideInvariantly(size_t problem, const Call& call, int64_t workspaceLimit);
  std::string whyLacking(const Translation& translation) const;
  void openDevice();
  void closeDevice() noexcept;

  std::string path_;
  LibraryFile file_;
  std::unique_ptr<Context> context_;
  std::string deviceText_;
  std::optional<UntunedLog> log_;
  std::unique_ptr<Device> device_;
  std::vector<std::atomic<const KernelTable*>> kernelTables_;  // owned; each is made on first use
  Memo<MemoKey, Decision> decisions_;
  Decision notTuned_;
};

}  // namespace gemmtune
