// Who else is on this host's cores, and what that does to this process's threads.
#pragma once

#include <chrono>
#include <filesystem>
#include <istream>
#include <vector>

namespace gemmtune {

// Seconds so far, over the listed cores. With no list it is all of the host's, since those that we
// do not run on share our caches, memory and power.
struct CpuAccount {
  double clock = 0;
  double idle = 0;
  double stolen = 0;  // by a hypervisor
  double own = 0;     // of this process, and of its children that have ended
  int cores = 0;      // 0 if the system does not tell

  // Parses the text of /proc/stat, which gives neither `clock` nor `own`.
  static CpuAccount parse(std::istream& stat, const std::vector<int>& only = {});
  static CpuAccount now(const std::vector<int>& only = {},
                        const std::filesystem::path& proc = "/proc");
};

// Returns how many cores, on average, other processes and the hypervisor had between the two. It is
// infinite if the system does not tell.
double coresTakenByOthers(const CpuAccount& before, const CpuAccount& after);

// Returns what follows a peer's name if other work is on this thread's cores, and else "". A
// library whose threads wait for each other loses more by that than we do. It looks for a third of
// a second.
const char* labelOfBusyCores();

bool isVirtualMachine();

// How long this process's threads have been ready to run, but without a core, since this was made.
class CoreWaits {
 public:
  explicit CoreWaits(std::filesystem::path proc = "/proc");

  // Returns whether the waits were so long that timings show the scheduler more than the code. It
  // is false where the system does not tell.
  bool wereLong() const;

  // Returns whether other processes had enough of our cores to explain long waits. If not, our
  // threads waited for each other. It returns no sooner than a third of a second after this was
  // made.
  bool areExplainedByOthers() const;

 private:
  std::chrono::nanoseconds soFar() const;

  std::filesystem::path proc_;
  std::vector<int> cores_;
  CpuAccount start_ = CpuAccount::now(cores_, proc_);
  std::chrono::nanoseconds before_ = soFar();
};

// Linux may wake a thread on the core of the one that woke it, and leave both there although other
// cores are idle. This moves apart those of this process's running threads that share a core, as
// far as their affinities allow, and leaves the affinities as they were. Gives how many it moved.
int separateThreads(const std::filesystem::path& proc = "/proc");

}  // namespace gemmtune
