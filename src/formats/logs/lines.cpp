#include "formats/logs/lines.h"

#include <algorithm>

#include "formats/logs/logged_gemm.h"
#include "formats/logs/words.h"

namespace gemmtune::logs {

namespace {

// A terminal's control sequences run from an escape and a bracket to a letter.
void removeColours(std::string& line) {
  size_t kept = line.find("\x1b[");
  if (kept == line.npos) return;
  for (size_t at = kept; at < line.size(); ++at) {
    if (line.compare(at, 2, "\x1b[") == 0) {
      at = std::min(line.find_first_not_of("0123456789;?", at + 2), line.size());
    } else {
      line[kept++] = line[at];
    }
  }
  line.resize(kept);
}

}  // namespace

Lines::Lines(std::istream& stream, std::string name) : reader_(stream, std::move(name)) {
  refill();
  returnsCount_ = !holds(chunk_, "\n");
}

bool Lines::next() {
  line_.clear();
  tooLong_ = false;
  if (lastEnd_ == '\r' && (at_ < chunk_.size() || refill()) && chunk_[at_] == '\n') {
    lastEnd_ = chunk_[at_++];
  }
  if (lastEnd_ == '\n' || returnsCount_) ++number_;
  ended_ = false;
  while (!ended_ && (at_ < chunk_.size() || refill())) {
    const std::string_view rest = std::string_view(chunk_).substr(at_);
    const size_t length =
        std::ranges::find_if(rest, [](char byte) { return byte == '\n' || byte == '\r'; }) -
        rest.begin();
    tooLong_ = tooLong_ || line_.size() + length > kMaxLineBytes;
    if (!tooLong_) line_ += rest.substr(0, length);
    at_ += length;
    if (length < rest.size()) {
      lastEnd_ = chunk_[at_++];
      ended_ = true;
    }
  }
  // Text that is pasted from a web page has no-break spaces.
  constexpr std::string_view kNoBreakSpace = "\u00A0";
  for (size_t at = 0; (at = line_.find(kNoBreakSpace, at)) != line_.npos;) {
    line_.replace(at, kNoBreakSpace.size(), 1, ' ');
  }
  removeColours(line_);
  return ended_ || tooLong_ || !line_.empty();
}

std::string_view Lines::text() const {
  constexpr std::string_view kByteOrderMark = "\uFEFF";
  std::string_view text = tooLong_ ? std::string_view() : line_;
  while (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  return text;
}

bool Lines::refill() {
  chunk_ = reader_.next();
  at_ = 0;
  return !chunk_.empty();
}

}  // namespace gemmtune::logs
