// The vendors' logs. Each reader gives the GEMMs of one call, which may be another routine's, and
// throws Unreadable for a GEMM that it cannot follow.
#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/logs/logged_gemm.h"
#include "formats/logs/record.h"

namespace gemmtune::logs {

// The part of a line that one call wrote.
struct Piece {
  LogFormat format;
  std::string_view text;
  std::string_view prefix;  // what stands before the line's first call
  bool ended = true;        // not by the end of the file, or by another call
  int64_t repeats = 0;      // as uniq -c has counted them, if it has
};

// The result is empty for a line of no vendor's log.
std::vector<Piece> piecesOf(std::string_view line, bool ended);

// A line that ends early is whole in some releases. Beside one that is full, it was cut short.
enum class Ending { Unknown, Early, Full };

struct LineContent {
  std::vector<Record> records;
  std::vector<std::string_view> unknownFields;
  std::string loss;         // what the call has besides the records
  std::string_view remark;  // on how they were read
  bool mayBeCut = false;    // in a way that would not show, if no line end follows
  Ending ending = Ending::Unknown;
  std::string_view routine;  // if the ending is to be compared with that routine's alone

  // Keeps the text of a value that the line does not spell out.
  template <typename Value>
  std::string_view keep(const Value& value) {
    return kept.emplace_back(fmt::to_string(value));
  }
  std::list<std::string> kept;
};

// A command of rocblas-bench or hipblaslt-bench, as a log gives it or as a person types it.
LineContent readBenchCommand(const Piece& piece);
// Returns what a line adds to the command before it, if it goes on with that command. `fillsLine`
// says that the command ends where a terminal may have wrapped it.
std::optional<std::string> continuationOf(std::string_view command, std::string_view line,
                                          bool fillsLine);
// Returns whether the line gives sizes as a command does, though it names no bench program.
bool isUnnamedCommand(std::string_view line);
Ending endingOfCommand(const Piece& piece);
// Returns whether the command is the start of a line that a library logs, and not all of it.
bool isCutCommand(std::string_view command);
// Returns whether the command has only the first options of the other.
bool stopsShortOf(std::string_view command, std::string_view other);

// Reads the profile of rocBLAS or hipBLASLt, which has a YAML item for each distinct call.
LineContent readProfileItem(const Piece& piece);

LineContent readRocblasTraceLine(const Piece& piece);

// Returns the mode that a line of rocBLAS's trace log sets, if it does.
std::optional<bool> xf32SetBy(const Piece& piece);

// Takes the type and the kind of batch from the name in Field::Function. Returns whether it names
// a GEMM.
bool readRocmFunction(Record& record);

LineContent readLtTraceLine(const Piece& piece);

LineContent readMklLine(const Piece& piece);

LineContent readOneDnnLine(const Piece& piece);

LineContent readTunableOpLine(const Piece& piece);

// This is for the routines that BLAS names by a letter, such as the s of sgemm.
inline void setBlasType(std::string_view letter, Record& record) {
  record.set(Field::Type, letter);
  if (letter == "h" || letter == "H" || letter == "f16_r") record.set(Field::Compute, letter);
}

// Requires the fields that every vendor logs.
inline void requireLayout(const Record& record) {
  record.require({Field::TransA, Field::TransB, Field::M, Field::N, Field::K, Field::Lda,
                  Field::Ldb, Field::Ldc});
}

}  // namespace gemmtune::logs
