#include "formats/logs/tables.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "formats/logs/aiter.h"
#include "formats/logs/words.h"

namespace gemmtune::logs {
namespace {

// This cheap filter spares most lines of a long log the real test for a header.
bool mayNameK(std::string_view line) {
  for (size_t at = 0; (at = line.find_first_of("kK", at)) != line.npos; ++at) {
    const bool starts =
        at == 0 || !isLetter(line[at - 1]) || line[at - 1] == 'e' || line[at - 1] == 'E';
    if (starts && (at + 1 == line.size() || !isLetter(line[at + 1]))) return true;
  }
  return false;
}

// A result starts like T,N,0,1,640.
bool looksLikeResult(std::string_view row) {
  return row.size() > 4 && holds("NTC", row.substr(0, 1)) && row[1] == ',' &&
         holds("NTC", row.substr(2, 1)) && row[3] == ',' && isDigit(row[4]);
}

bool isResultOf(const LoggedGemm& result, bool hasTypes, const LoggedGemm& command) {
  const auto outline = [](const LoggedGemm& gemm) {
    return std::tie(gemm.shape.m, gemm.shape.n, gemm.shape.k, gemm.kind.type.a.transposed,
                    gemm.kind.type.b.transposed);
  };
  return outline(result) == outline(command) &&
         (!hasTypes || result.kind.type.a.stored == command.kind.type.a.stored);
}

}  // namespace

Tables::Tables(std::string_view file, ImportedLogs& importedLogs)
    : place_{file},
      importedLogs_(importedLogs),
      unconfirmed_{.tally = Tally(importedLogs.tally.capacity()), .amd = importedLogs.amd} {}

void Tables::read(std::string_view line, int64_t number, bool ended, int64_t repeats) {
  if (openRow_.empty()) place_.line = number;
  repeats_ = std::max<int64_t>(repeats, 1);
  // A line that goes on inside quotes closes them only with a quote of its own.
  const bool staysOpen = !openRow_.empty() && !holds(line, "\"");
  openRow_ += line;
  const bool mayOpen = table_ && !table_->isMachineWritten();
  if (staysOpen || (mayOpen && table_->isOpen(openRow_))) {
    openRow_ += ' ';
    if (openRow_.size() > kMaxLineBytes) loseOpenRow();
    return;
  }
  take(openRow_, ended);
  openRow_.clear();
}

void Tables::follow(const LoggedGemm& command, LogFormat format) {
  constexpr size_t kMostCommands = 256;
  if (commands_.size() == kMostCommands) commands_.pop_back();
  commands_.push_front({command, format});
}

void Tables::take(std::string_view row, bool ended) {
  if (title_ && title_->fits(row)) start(*title_);
  if (holds(row, "Winner:")) atWinner_ = true;
  if (!claims(row) && takeHeader(row)) return;
  if (table_) {
    sink().attempt(place_, [&] { readRow(row, ended); });
  } else if (looksLikeResult(trimmed(row))) {
    unconfirmed_.lose(
        place_,
        "a bench program's result needs its header above it, since the columns vary by release");
  }
}

void Tables::start(Csv table) {
  table_ = std::move(table);
  title_.reset();
  hadRow_ = false;
}

// A header may follow titles, or a program's output. Without one, the sizes must come first.
bool Tables::takeHeader(std::string_view row) {
  try {
    std::optional<Csv> table = mayNameK(row) ? Csv::withHeader(row, place_.file) : std::nullopt;
    if (table && table->mayBeTitle()) {
      title_ = std::move(table);
      pastFirstText_ = pastFirstText_ || !trimmed(row).starts_with('#');
      return true;
    }
    if (table) {
      start(std::move(*table));
      // hipblaslt-bench numbers the solutions of each run from 0.
      if (holds(row, "[0]:") && !atWinner_) {
        lastResult_.reset();
        std::erase_if(commands_, [](const Command& command) { return command.answered; });
      }
      atWinner_ = false;
      return true;
    }
    if (table_ || pastFirstText_ || folded(row).empty() || trimmed(row).starts_with('#') ||
        row.starts_with("sep=")) {
      return false;
    }
    pastFirstText_ = true;
    table_ = Csv::withoutHeader(row);
    return false;
  } catch (const InputError& error) {
    if (!ambiguity_) ambiguity_ = {std::string(place_.file), place_.line, error.what()};
    unconfirmed_.lose(place_, error.what());
    table_.reset();
    return true;
  }
}

void Tables::readRow(std::string_view text, bool ended) {
  std::optional<Csv::Row> row = table_->read(text, ended);
  if (!row) return;
  ImportedLogs& importedLogs = sink();
  if (!std::exchange(hadRow_, true)) {
    if (&importedLogs == &unconfirmed_ && !firstUnconfirmed_) firstUnconfirmed_ = place_;
    for (const std::string& column : table_->ignoredColumns()) {
      importedLogs.ignore(fmt::format("the column '{}'", column));
    }
    if (table_->format() == LogFormat::Aiter) {
      importedLogs.remark(place_,
                          "AITER's table is row-major, so it is read as TN with M and N swapped");
    }
  }
  if (table_->format() == LogFormat::Aiter) readAsAiter(row->record, place_.file);
  LoggedGemm gemm = gemmOf(row->record, importedLogs.amd);
  gemm.calls *= static_cast<double>(repeats_);
  if (table_->format() == LogFormat::BenchResults) return countResult(row->record, gemm);
  importedLogs.count(gemm, table_->format(), place_);
  if (!gemm.microseconds &&
      !row->record.firstOf({Field::Microseconds, Field::Milliseconds}).empty()) {
    importedLogs.remark(place_, "the time is not a positive number, so it is estimated");
  }
  if (row->isShort)
    importedLogs.remark(
        place_, "this row has fewer cells than the header, so the rest take their defaults");
  if (row->endsInSize && !ended) importedLogs.remark(place_, kMayBeCutShort);
}

// A run has a row for each solution that it tried, and may repeat the best.
void Tables::countResult(const Record& record, const LoggedGemm& gemm) {
  const bool hasTypes = !record.firstOf({Field::TypeA, Field::Type}).empty();
  const auto command = std::ranges::find_if(
      commands_, [&](const Command& one) { return isResultOf(gemm, hasTypes, one.gemm); });
  if (command != commands_.end()) {
    command->answered = true;
    LoggedGemm time = command->gemm;
    time.calls = 0;
    time.microseconds = gemm.microseconds;
    return importedLogs_.tally.add(time, command->format);
  }
  if (lastResult_ && lastResult_->kind == gemm.kind && lastResult_->shape == gemm.shape) return;
  importedLogs_.count(gemm, LogFormat::BenchResults, place_);
  lastResult_ = gemm;
  if (!hasTypes) {
    importedLogs_.remark(
        place_,
        "these results name no type, and no command before them does, so they are read as fp32");
  }
}

void Tables::loseOpenRow() {
  sink().lose(place_, "a quote is never closed, so the lines after it are lost too");
  openRow_.clear();
}

void Tables::finish(bool inLog) {
  if (!openRow_.empty()) loseOpenRow();
  if (inLog) {
    if (!firstUnconfirmed_) return;
    return importedLogs_.remark(
        *firstUnconfirmed_,
        "this table is passed over as the program's own output; to import it, "
        "put it in a file of its own");
  }
  if (ambiguity_ && !firstUnconfirmed_ && !hadRow_) {
    throw InputError("{}:{}: {}", ambiguity_->file, ambiguity_->line, ambiguity_->reason);
  }
  importedLogs_.add(unconfirmed_);
}

}  // namespace gemmtune::logs
