#pragma once

#include <cstdint>
#include <istream>
#include <string>
#include <string_view>

#include "formats/text_reader.h"

namespace gemmtune::logs {

// The lines of a stream of any length, in constant memory.
class Lines {
 public:
  // Throws InputError if the stream is not text. Messages call it `name`.
  Lines(std::istream& stream, std::string name);

  // Moves to the next line, if there is one.
  bool next();

  // Returns the line in UTF-8, without its end, colour codes or a byte-order mark. It is empty if
  // it is too long.
  std::string_view text() const;
  bool tooLong() const { return tooLong_; }
  // A last line may lack its end, because it was typed so or because the file was cut off.
  bool ended() const { return ended_; }
  int64_t number() const { return number_; }

 private:
  bool refill();

  TextReader reader_;
  std::string chunk_;
  size_t at_ = 0;
  std::string line_;
  bool tooLong_ = false;
  bool ended_ = false;
  int64_t number_ = 0;
  char lastEnd_ = '\n';
  // Where lines end in LF, a lone CR is a progress bar's: it parts text, and keeps the number.
  bool returnsCount_ = false;
};

}  // namespace gemmtune::logs
