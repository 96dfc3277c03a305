#include "formats/text_reader.h"

#include <iconv.h>

#include <cerrno>
#include <cstdint>
#include <cstring>
#include <utility>

#include "base/error.h"

namespace gemmtune {

std::string TextReader::next() {
  std::string chunk(kChunkBytes, '\0');
  stream_.read(chunk.data(), std::ssize(chunk));
  if (stream_.bad()) throw InputError("cannot read {}: {}", name_, std::strerror(errno));
  chunk.resize(stream_.gcount());

  const bool isFirst = std::exchange(atStart_, false);
  if (isFirst && (chunk.starts_with("\xFF\xFE") || chunk.starts_with("\xFE\xFF"))) {
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if (reinterpret_cast<intptr_t>(converter) == -1) {
      throw InputError("{}: this system cannot convert UTF-16; save it as UTF-8", name_);
    }
    converter_.reset(converter, iconv_close);
  }
  if (converter_) chunk = fromUtf16(chunk);
  if (isFirst && chunk.find('\0') < 512) {
    throw InputError(
        "{}: holds zero bytes, as compressed files, workbooks and UTF-16 without a byte-order mark "
        "do; save it as UTF-8 text",
        name_);
  }
  return chunk;
}

// A character that the bytes end in the middle of waits for the next ones.
std::string TextReader::fromUtf16(const std::string& bytes) {
  undecoded_ += bytes;
  std::string text(2 * undecoded_.size(), '\0');
  char* from = undecoded_.data();
  char* to = text.data();
  size_t left = undecoded_.size();
  size_t room = text.size();
  if (iconv(converter_.get(), &from, &left, &to, &room) == SIZE_MAX && errno != EINVAL) {
    throw InputError("{}: starts as UTF-16 and goes on as something else; save it as UTF-8", name_);
  }
  undecoded_.erase(0, undecoded_.size() - left);
  text.resize(text.size() - room);
  return text;
}

}  // namespace gemmtune
