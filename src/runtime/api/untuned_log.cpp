#include "runtime/api/untuned_log.h"

#include <fcntl.h>
#include <fmt/format.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <set>
#include <tuple>

#include "base/descriptor.h"
#include "base/error.h"
#include "device/forks.h"

namespace gemmtune {
namespace {

constexpr size_t kMostCountedCalls = 100'000;
constexpr std::string_view kUntunedHeader =
    "gemmtune_format,m,n,k,batch,batch_mode,trans_a,trans_b,lda,ldb,ldc,ldd,stride_a,stride_b,"
    "stride_c,stride_d,a_type,b_type,multiply_a_type,multiply_b_type,d_type,compute_type,epilogue,"
    "bias_type,e_type,device_kind,beta,count\n";

// Returns the row without its count.
std::string untunedRow(const ProblemKey& problemKey, const Call& call, bool onCpu) {
  const auto& [m, n, batch, k, a, b, c, d] = call.shape;
  const ProblemType type = typeFor(problemKey);
  const Epilogue& epilogue = type.epilogue;
  const std::string words = featureWords(type, call.epilogue.activation);
  return fmt::format(
      "1,{},{},{},{},{},{},{}", fmt::join(std::array{m, n, k, batch}, ","),
      fmt::format("{},{},{}", problemKey.byPointers() ? "pointers" : "strided", type.a.letter(),
                  type.b.letter()),
      fmt::join(std::array{a.ld, b.ld, c.ld, d.ld, a.batch, b.batch, c.batch, d.batch}, ","),
      fmt::join(std::array{nameOf(type.a.stored), nameOf(type.b.stored), nameOf(type.a.multiplied),
                           nameOf(type.b.multiplied), nameOf(type.output), nameOf(type.compute)},
                ","),
      fmt::format("{},{},{}", words.empty() ? "none" : words,
                  epilogue.biasTypes.empty() ? "" : nameOf(epilogue.biasTypes.at(0)),
                  epilogue.outputE ? nameOf(epilogue.typeE) : ""),
      onCpu ? "cpu" : "gpu", problemKey.readsC ? 1 : 0);
}

// Use this only under the lock against forks. The set is never destroyed, since it is needed at the
// very end.
std::set<UntunedLog*>& openLogs() {
  static auto* const logs = new std::set<UntunedLog*>;
  return *logs;
}

[[gnu::destructor]] void finishLogsAtExit() { UntunedLog::finishAll(); }

// A pipe with no reader must not stop the program.
Descriptor openToAppend(const std::filesystem::path& path, struct stat& status) {
  Descriptor file(
      open(path.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC | O_NONBLOCK | O_NOCTTY, 0666));
  if (file.get() >= 0) fstat(file.get(), &status);
  return file;
}

bool isSameFile(const struct stat& one, const struct stat& other) {
  return one.st_dev == other.st_dev && one.st_ino == other.st_ino;
}

bool isStandardOutputOrError(const struct stat& file) {
  struct stat stream{};
  return (fstat(STDOUT_FILENO, &stream) == 0 && isSameFile(file, stream)) ||
         (fstat(STDERR_FILENO, &stream) == 0 && isSameFile(file, stream));
}

// A spreadsheet may have put a byte order mark and a quote first.
bool startsAsUntunedLog(const std::filesystem::path& path) {
  std::string start(32, '\0');
  std::ifstream(path).read(start.data(), std::ssize(start));
  return start.find(kUntunedHeader.substr(0, kUntunedHeader.find(','))) != std::string::npos;
}

// One write keeps it whole, so that lines of processes do not mix. A full disk is no reason to fail
// a product.
void writeWhole(const Descriptor& file, std::string_view lines) {
  std::ignore = ::write(file.get(), lines.data(), lines.size());
}

}  // namespace

UntunedLog::UntunedLog(const std::string& path, bool onCpu)
    : path_(std::filesystem::absolute(path)), onCpu_(onCpu), generation_(forkGeneration()) {
  const Descriptor file = openToAppend(path_, opened_);
  if (file.get() < 0) throw InputError("cannot append to {}: {}", path, std::strerror(errno));
  if (opened_.st_size > 0 && !isStandardOutputOrError(opened_) && !startsAsUntunedLog(path_)) {
    throw InputError("cannot append to {}: it holds something other than untuned calls", path);
  }
  writeWhole(file, kUntunedHeader);
  const auto lock = lockAgainstForks();
  openLogs().insert(this);
}

UntunedLog::~UntunedLog() {
  const auto lock = lockAgainstForks();
  openLogs().erase(this);
  forgetParentsCounts();
  writeTheRest();
}

void UntunedLog::finishAll() {
  // A signal's handler may call exit() while its own thread has the lock.
  const auto lock = tryLockAgainstForks(std::chrono::seconds(1));
  if (!lock) return;
  for (UntunedLog* const log : openLogs()) {
    log->exiting_ = true;
    log->forgetParentsCounts();
    log->writeTheRest();
  }
}

void UntunedLog::append(std::string_view line) const {
  // The log may have been rotated. But a path such as /dev/stderr, which is a link, may also have
  // come to mean a file of the program's.
  struct stat status{};
  const Descriptor file = openToAppend(path_, status);
  if (file.get() < 0) return;
  const bool same = isSameFile(status, opened_);
  if (!S_ISREG(status.st_mode)) return writeWhole(file, same ? line : "");
  if (status.st_size > 0) {
    // A new file may have the inode of one that was removed.
    const bool isLog = (same && isStandardOutputOrError(status)) || startsAsUntunedLog(path_);
    return writeWhole(file, isLog ? line : "");
  }
  if (std::error_code error; same || !is_symlink(path_, error)) {
    writeWhole(file, fmt::format("{}{}", kUntunedHeader, line));
  }
}

void UntunedLog::write(const std::string& row, Count& count) const {
  if (count.seen > count.written) append(fmt::format("{},{}\n", row, count.seen - count.written));
  count.written = count.seen;
}

void UntunedLog::forgetParentsCounts() {
  if (std::exchange(generation_, forkGeneration()) != forkGeneration()) counts_.clear();
}

void UntunedLog::writeTheRest() {
  for (auto& [row, count] : counts_) write(row, count);
  counts_.clear();
}

void UntunedLog::add(const Translation& translation) {
  const std::string row = untunedRow(translation.problemKey, translation.call, onCpu_);
  const auto lock = lockAgainstForks();
  forgetParentsCounts();
  if (counts_.size() == kMostCountedCalls) writeTheRest();
  Count& count = counts_[row];
  ++count.seen;
  if (exiting_ || count.seen > count.written + count.written / 16) write(row, count);
}

}  // namespace gemmtune
