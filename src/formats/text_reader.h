// Turns the bytes of a user's file into UTF-8.
#pragma once

#include <istream>
#include <memory>
#include <string>

namespace gemmtune {

// Reads UTF-8, or UTF-16 with a byte-order mark as PowerShell and Excel save it, in constant
// memory.
class TextReader {
 public:
  static constexpr size_t kChunkBytes = 64 << 10;

  // Messages call the stream `name`.
  TextReader(std::istream& stream, std::string name) : stream_(stream), name_(std::move(name)) {}

  // Returns the next piece, which is empty at the end. Throws InputError if the stream is not text.
  std::string next();
  // Returns, once the stream has ended, whether its last character was cut off.
  bool isCutShort() const { return !undecoded_.empty(); }

 private:
  std::string fromUtf16(const std::string& bytes);

  std::istream& stream_;
  std::string name_;
  bool atStart_ = true;
  std::shared_ptr<void> converter_;  // an iconv_t, for UTF-16
  std::string undecoded_;
};

}  // namespace gemmtune
