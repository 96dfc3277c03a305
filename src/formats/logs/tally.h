// Counts calls by size, in bounded memory, and ranks the sizes.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "formats/logs/logged_gemm.h"

namespace gemmtune::logs {

struct RankedSize {
  Kind kind;
  Shape shape;
  double calls = 0;
  double share = 0;     // of the time of all calls
  bool readsC = false;  // in most of its calls
};

struct Selection {
  size_t top = kMaxKeptSizes;
  double cover = 1;
};

struct Totals {
  double calls = 0;
  size_t sizes = 0;
  size_t timedSizes = 0;
  size_t sizesWithoutBeta = 0;
  double sharedCalls = 0;     // that showed in a second log, and are not counted again
  double shareForgotten = 0;  // of the time
};

class Tally {
 public:
  Tally() = default;
  explicit Tally(size_t capacity) : capacity_(capacity) {}

  // With no calls, it only gives a time. Throws Unreadable if no config can ask for this kind of
  // GEMM.
  void add(const LoggedGemm& gemm, LogFormat format);
  // Throws InputError if the two have too many kinds.
  void add(const Tally& other);

  // Ranks the sizes by time, the longest first, until either bound is reached. `readsC` is for
  // sizes with no logged beta.
  std::vector<RankedSize> ranked(const Selection& selection, bool readsC = false) const;

  Totals totals() const;
  size_t capacity() const { return capacity_; }

 private:
  struct KnownKind {
    Kind kind;
    std::optional<std::string> refusal;
  };
  struct Key {
    size_t kind = 0;
    Shape shape;
    LogFormat format = LogFormat::Csv;

    auto operator<=>(const Key&) const = default;
  };
  struct Count {
    double calls = 0;
    double callsWithBeta = 0;
    double callsReadingC = 0;
    double timedCalls = 0;
    double logged = 0;     // microseconds, of the timed calls
    double estimated = 0;  // microseconds, of all the calls

    void add(const Count& other);
    double time() const { return timedCalls > 0 ? calls * logged / timedCalls : estimated; }
  };
  // A size over all the formats that show it.
  struct Size {
    const Key* key = nullptr;
    Count count;
    double time = 0;
  };

  size_t indexOf(const Kind& kind);
  void add(const Key& key, const Count& count);
  std::vector<Size> sizes() const;
  void forgetShorterHalf();

  size_t capacity_ = kMaxTalliedSizes;
  std::vector<KnownKind> kinds_;
  std::map<Key, Count> counts_;
  double calls_ = 0;
  double callsForgotten_ = 0;
  double timeForgotten_ = 0;
};

}  // namespace gemmtune::logs
