#include "formats/logs/read_log.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "formats/logs/counted_lines.h"
#include "formats/logs/cublas_log.h"
#include "formats/logs/tables.h"
#include "formats/logs/vendors.h"
#include "formats/logs/words.h"

namespace gemmtune::logs {
namespace {

bool isCommand(LogFormat format) {
  return format == LogFormat::RocblasBench || format == LogFormat::HipblasLtBench;
}

bool isOfRocblas(LogFormat format) {
  return format >= LogFormat::RocblasTrace && format <= LogFormat::RocblasProfile;
}

LineContent contentOf(const Piece& piece) {
  using enum LogFormat;
  if (isCommand(piece.format)) return readBenchCommand(piece);
  if (piece.format == RocblasTrace) return readRocblasTraceLine(piece);
  if (piece.format == CublasLt || piece.format == HipblasLtTrace) return readLtTraceLine(piece);
  if (piece.format == Mkl) return readMklLine(piece);
  if (piece.format == OneDnn) return readOneDnnLine(piece);
  return piece.format == TunableOp ? readTunableOpLine(piece) : readProfileItem(piece);
}

class LogReader {
 public:
  LogReader(std::istream& stream, const std::string& name, ImportedLogs& importedLogs)
      : lines_(stream, name, importedLogs),
        name_(name),
        importedLogs_(importedLogs),
        cublas_(name, importedLogs),
        tables_(name, importedLogs) {}

  void read() {
    const auto lostBefore = std::ssize(importedLogs_.firstLostLines);
    while ((line_ = lines_.next()) != nullptr) readLine(line_->text);
    finishCommand();
    cublas_.finish();
    tables_.finish(isLog_);
    std::stable_sort(
        importedLogs_.firstLostLines.begin() + lostBefore, importedLogs_.firstLostLines.end(),
        [](const LostLine& one, const LostLine& other) { return one.line < other.line; });
  }

 private:
  // A command is held until the next line shows whether it continues.
  struct Command {
    LogFormat format;
    std::string text, prefix;
    int64_t line = 0;
    bool ended = true;
    int64_t repeats = 0;
    bool followsCut = false;  // so that the next line may be the rest of either
    size_t width = 0;         // of its first line
    bool fillsLine = false;
  };

  // What a file has shown of the lines of one format.
  struct Endings {
    bool full = false;
    std::vector<int64_t> earlyLines;  // before the first full one
  };

  void readLine(std::string_view line) {
    if (line_->number == 1 && line.starts_with("#!")) isScript_ = true;
    // Outside a script, a # may be root's prompt instead of a comment.
    if (isScript_ && trimmed(line).starts_with('#')) {
      if (!continueCommand(line)) finishCommand();
      return;
    }
    std::vector<Piece> pieces = piecesOf(line, line_->ended);
    for (Piece& piece : pieces) piece.repeats = line_->repeats;
    if (pieces.empty() && continueCommand(line)) return;
    if (command_ && !pieces.empty()) foreseeEnding(pieces.front());
    lastWasCut_ = false;
    finishCommand();
    if (line_->tooLong) {
      importedLogs_.lose({name_, line_->number},
                         fmt::format("longer than the limit of {} KiB", kMaxLineBytes >> 10));
    } else if (!pieces.empty() && !tables_.claims(line)) {
      for (const Piece& piece : pieces) takePiece(piece, &piece == &pieces.back());
    } else if (isUnnamedCommand(line) && !tables_.claims(line)) {
      importedLogs_.lose(
          {name_, line_->number},
          "the command must name rocblas-bench or hipblaslt-bench, whose defaults differ");
    } else if (!cublas_.goOn(line, line_->number, line_->ended)) {
      tables_.read(line, line_->number, line_->ended, line_->repeats);
    }
  }

  void takePiece(const Piece& piece, bool isLast) {
    if (piece.format == LogFormat::Cublas) {
      isLog_ = true;
      cublas_.open(piece.prefix, piece.text, line_->number);
    } else if (const std::optional<bool> xf32 = xf32SetBy(piece)) {
      constexpr size_t kMostProcesses = 4096;
      if (xf32_.size() == kMostProcesses) xf32_.clear();
      xf32_[senderIn(piece.prefix)] = *xf32;
    } else if (isCommand(piece.format) && isLast) {
      command_ = {piece.format,
                  std::string(piece.text),
                  std::string(piece.prefix),
                  line_->number,
                  piece.ended,
                  piece.repeats,
                  lastWasCut_};
      constexpr size_t kUsualTerminal = 80;
      command_->width = line_->text.size();
      command_->fillsLine = command_->width == kUsualTerminal;
    } else {
      readPiece(piece, line_->number);
    }
  }

  bool continueCommand(std::string_view line) {
    if (!command_ || command_->text.size() > kMaxLineBytes) return false;
    // The shell's operators in a launcher's prefix do not end the command.
    const size_t mark = line.substr(0, line.find(" -")).find_last_of("|>");
    if (mark != line.npos && holds(command_->prefix, line.substr(mark, 1))) {
      line.remove_prefix(mark + (line.substr(mark).starts_with(">:") ? 2 : 1));
    }
    const std::string_view before = line.substr(0, line.find(" -"));
    if (const std::string sender = senderIn(command_->prefix);
        sender.ends_with(':') && senderIn(before) == sender) {
      line.remove_prefix(before.size());
    }
    if (command_->followsCut && !trimmed(command_->text).ends_with('\\')) return false;
    const std::optional<std::string> rest =
        continuationOf(command_->text, line, command_->fillsLine);
    if (!rest) return false;
    command_->text += *rest;
    command_->fillsLine = line_->text.size() == command_->width;
    command_->ended = line_->ended;
    return true;
  }

  void finishCommand() {
    if (!command_) return;
    std::string& text = command_->text;
    if (trimmed(text).ends_with('\\') || (!command_->ended && stopsShortOf(text, lastCommand_))) {
      importedLogs_.lose({name_, command_->line}, "the command is cut short");
    } else {
      readPiece({command_->format, text, command_->prefix, command_->ended, command_->repeats},
                command_->line);
    }
    lastCommand_ = std::move(text);
    command_.reset();
  }

  void readPiece(const Piece& piece, int64_t line) {
    const Place place{name_, line};
    const int64_t lostBefore = importedLogs_.lostLines;
    importedLogs_.attempt(place, [&] {
      LineContent content = contentOf(piece);
      if (content.records.empty()) return;
      isLog_ = true;
      checkEnding(content, piece.format, line);
      for (Record& record : content.records) count(record, piece, place);
      for (const std::string_view field : content.unknownFields) {
        importedLogs_.ignore(fmt::format("{}'s '{}'", nameOf(piece.format), printable(field)));
      }
      if (!content.loss.empty()) importedLogs_.lose(place, content.loss);
      if (!content.remark.empty()) importedLogs_.remark(place, content.remark);
      if (content.mayBeCut && !piece.ended) importedLogs_.remark(place, kMayBeCutShort);
    });
    lastWasCut_ = lastWasCut_ || (importedLogs_.lostLines > lostBefore && isCommand(piece.format) &&
                                  isCutCommand(piece.text));
  }

  void checkEnding(const LineContent& content, LogFormat format, int64_t line) {
    constexpr size_t kMostEarlyLines = 1000;
    if (content.ending == Ending::Unknown) return;
    Endings& endings = endings_[{format, content.routine}];
    if (content.ending == Ending::Full) return noteFullEnding(endings);
    if (endings.full)
      throw Unreadable("it ends earlier than this log's other calls, as if cut short");
    if (endings.earlyLines.size() < kMostEarlyLines) endings.earlyLines.push_back(line);
  }

  // A sorted log has a cut line just before the whole one.
  void foreseeEnding(const Piece& piece) {
    if (piece.format != LogFormat::RocblasBench) return;
    Endings& endings = endings_[{piece.format, ""}];
    if (!endings.full && endingOfCommand(piece) == Ending::Full) noteFullEnding(endings);
  }

  void noteFullEnding(Endings& endings) {
    endings.full = true;
    for (const int64_t line : std::exchange(endings.earlyLines, {})) {
      importedLogs_.remark(
          {name_, line},
          "this call ends earlier than later ones; if it was cut short, it may be wrong");
    }
  }

  void count(Record& record, const Piece& piece, const Place& place) {
    if (isOfRocblas(piece.format) && !record.has(Field::MathMode) && isInXf32(piece)) {
      record.set(Field::MathMode, "xf32");
    }
    LoggedGemm gemm = gemmOf(record, importedLogs_.amd);
    gemm.calls *= static_cast<double>(std::max<int64_t>(piece.repeats, 1));
    if (isCommand(piece.format)) tables_.follow(gemm, piece.format);
    importedLogs_.count(gemm, piece.format, place);
  }

  bool isInXf32(const Piece& piece) const {
    const auto set = xf32_.empty() ? xf32_.end() : xf32_.find(senderIn(piece.prefix));
    return set == xf32_.end() ? importedLogs_.xf32 : set->second;
  }

  CountedLines lines_;
  const CountedLines::Line* line_ = nullptr;
  const std::string& name_;
  ImportedLogs& importedLogs_;
  CublasLog cublas_;
  Tables tables_;
  std::optional<Command> command_;
  std::string lastCommand_;
  bool lastWasCut_ = false;
  std::map<std::pair<LogFormat, std::string_view>, Endings> endings_;
  std::map<std::string, bool> xf32_;  // rocBLAS's math mode, by process
  bool isLog_ = false;
  bool isScript_ = false;
};

}  // namespace

void readLog(std::istream& stream, const std::string& name, ImportedLogs& importedLogs) {
  LogReader(stream, name, importedLogs).read();
}

}  // namespace gemmtune::logs
