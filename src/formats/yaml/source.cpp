#include "formats/yaml/source.h"

#include <algorithm>
#include <sstream>

#include "base/error.h"
#include "base/files.h"
#include "formats/text_reader.h"

namespace gemmtune::yaml {
namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

bool isControl(char character) {
  return static_cast<unsigned char>(character) < ' ' && character != '\t';
}

bool isBlankOrComment(std::string_view line) {
  const size_t first = line.find_first_not_of(" \t");
  return first == std::string_view::npos || line[first] == '#';
}

bool isMarker(std::string_view line, std::string_view marker) {
  return line.starts_with(marker) && isBlankOrComment(line.substr(marker.size()));
}

}  // namespace

void Source::append(const std::string& name, std::string_view bytes) {
  std::istringstream stream{std::string(bytes)};
  TextReader reader(stream, name);
  std::string decoded;
  for (std::string chunk; !(chunk = reader.next()).empty();) {
    decoded += chunk;
    if (text_.size() + decoded.size() > maxBytes_) {
      throw InputError("{}: the text is longer than the limit of {} MiB", name, maxBytes_ >> 20);
    }
  }
  if (reader.isCutShort())
    throw InputError("{}: cannot be read as UTF-16; save it as UTF-8 text", name);
  std::string_view rest = decoded;
  hideDocumentEnd();
  bool beforeContent = !pieces_.empty();
  pieces_.push_back({name, lineCount()});
  while (!rest.empty()) {
    const size_t length = std::min(rest.find_first_of("\r\n"), rest.size());
    appendLine(rest.substr(0, length));
    if (const std::string_view last = line(lineCount() - 1);
        beforeContent && !isBlankOrComment(last)) {
      beforeContent = isMarker(last, "---") || last.starts_with("%YAML");
      if (beforeContent) text_.insert(lineStarts_.back(), "# ");
    }
    rest.remove_prefix(length);
    if (rest.starts_with('\r')) rest.remove_prefix(1);
    if (rest.starts_with('\n')) rest.remove_prefix(1);
  }
}

void Source::hideDocumentEnd() {
  int last = lineCount() - 1;
  while (last >= 0 && isBlankOrComment(line(last))) --last;
  if (last >= 0 && isMarker(line(last), "...")) text_[lineStarts_[last]] = '#';
}

void Source::appendLine(std::string_view line) {
  // `cat` leaves a mark at the start of each file that it joins.
  while (line.starts_with(kByteOrderMark)) line.remove_prefix(kByteOrderMark.size());
  lineStarts_.push_back(text_.size());
  text_.append(line).push_back('\n');

  const auto at = [&](size_t column) {
    return Position{this, lineCount() - 1, static_cast<int>(column)};
  };
  if (const size_t mark = line.find(kByteOrderMark); mark != std::string_view::npos) {
    at(mark).fail(
        "a byte-order mark inside a line: the file joined before it lacks its final "
        "newline");
  }
  if (const auto* control = std::ranges::find_if(line, isControl); control != line.end()) {
    at(control - line.begin()).fail("control character {:#04x} is not valid in YAML", +*control);
  }
}

void Source::appendFile(const std::filesystem::path& file) {
  append(file.string(), readFile(file, maxBytes_));
}

std::string_view Source::line(int number) const {
  if (lineStarts_.empty()) return {};
  const size_t start = lineStarts_[std::clamp(number, 0, lineCount() - 1)];
  return std::string_view(text_).substr(start, text_.find('\n', start) - start);
}

std::string Source::where(int number) const {
  number = std::max(std::min(number, lineCount() - 1), 0);
  const auto piece = std::ranges::upper_bound(pieces_, number, {}, &Piece::firstLine) - 1;
  return fmt::format("{}:{}", piece->name, number - piece->firstLine + 1);
}

void Position::failWith(std::string_view message, std::string_view advice) const {
  constexpr size_t kShown = 120;
  const std::string_view whole = source->line(line);
  const size_t caret = std::min<size_t>(std::max(column, 0), whole.size());
  const size_t start = caret < kShown ? 0 : caret - (kShown / 2);
  std::string shown(whole.substr(start, kShown));
  std::ranges::replace_if(shown, [](unsigned char character) { return character < ' '; }, ' ');
  throw InputError("{}: {}\n  | {}\n  | {:>{}}{}{}", where(), message, shown, '^',
                   caret - start + 1, advice.empty() ? "" : "\n", advice);
}

}  // namespace gemmtune::yaml
