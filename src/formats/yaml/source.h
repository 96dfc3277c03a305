// YAML text that remembers which file each of its lines came from.
#pragma once

#include <fmt/core.h>

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace gemmtune::yaml {

inline constexpr size_t kMaxBytes = 2 << 20;

class Source {
 public:
  explicit Source(size_t maxBytes = kMaxBytes) : maxBytes_(maxBytes) {}
  // Positions point to their source.
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;

  // Adds lines to the end. Byte-order marks are dropped, UTF-16 becomes UTF-8, and every line ends
  // with a line feed. Document markers between two pieces become comments.
  void append(const std::string& name, std::string_view bytes);
  void appendFile(const std::filesystem::path& file);

  const std::string& text() const { return text_; }
  int lineCount() const { return static_cast<int>(lineStarts_.size()); }
  // Lines count from 0, over the whole text. A line past the end stands for the last.
  std::string_view line(int number) const;
  // Returns "file:line", with the line as an editor numbers it in that file.
  std::string where(int number) const;

 private:
  struct Piece {
    std::string name;
    int firstLine = 0;
  };

  void hideDocumentEnd();
  void appendLine(std::string_view line);

  size_t maxBytes_;
  std::string text_;
  std::vector<size_t> lineStarts_;
  std::vector<Piece> pieces_;
};

struct Position {
  const Source* source = nullptr;
  int line = 0;
  int column = 0;

  std::string where() const { return source->where(line); }

  // Throws InputError: the place, the message, and the line with a caret under the column.
  template <typename... Arguments>
  [[noreturn]] void fail(fmt::format_string<Arguments...> format, Arguments&&... arguments) const {
    failWith(fmt::format(format, std::forward<Arguments>(arguments)...));
  }
  // `advice` follows the caret, on a line of its own.
  [[noreturn]] void failWith(std::string_view message, std::string_view advice = {}) const;
};

}  // namespace gemmtune::yaml
