// Commands of rocblas-bench and hipblaslt-bench. What a command leaves out is as in those programs.
#include <algorithm>

#include "formats/logs/bench_arguments.h"
#include "formats/logs/vendors.h"
#include "formats/logs/words.h"

namespace gemmtune::logs {
namespace {

Ending endingOf(BenchForm form, const BenchArguments& arguments, const Piece& piece) {
  // rocBLAS logs its program as ./rocblas-bench, and no prompt.
  const std::string_view prefix = piece.prefix;
  if (piece.format == LogFormat::RocblasBench &&
      (!prefix.ends_with("./") || prefix.ends_with("$ ./") || prefix.ends_with("# ./"))) {
    return Ending::Unknown;
  }
  if (form == BenchForm::Short) return Ending::Early;
  // A hipBLASLt that logs scale modes as numbers says nothing about where an earlier release's
  // lines end.
  return form == BenchForm::Whole && !arguments.numbersScales() ? Ending::Full : Ending::Unknown;
}

void setBenchDefaults(Record& record) {
  const auto byDefault = [&](Field field, std::string_view value) {
    if (!record.has(field)) record.set(field, value);
  };
  byDefault(Field::Type, record.ofHipblasLt ? "f16_r" : "f32_r");
  byDefault(Field::Beta, "0");
  const std::string_view precision = record[Field::Type];
  const bool extended = record.ofHipblasLt || holds(record[Field::Function], "_ex");
  for (const Field field : {Field::TypeA, Field::TypeB, Field::TypeC, Field::TypeD}) {
    if (!extended || !record.has(field)) record.set(field, precision);
  }
  if (!record.ofHipblasLt && extended) byDefault(Field::Compute, precision);
  if (extended) byDefault(Field::Ldd, "0");
  record.raisesStrides = true;
}

}  // namespace

LineContent readBenchCommand(const Piece& piece) {
  const BenchArguments arguments = benchArgumentsOf(piece.text);
  LineContent content;
  Record record;
  for (const auto& [name, value] : arguments.options) {
    if (name == "yaml" || name == "data") {
      throw Unreadable("the sizes are in '{}'; import that file", printable(value));
    }
    if (!record.setNamed(longNameOf(name), value.empty() ? "true" : value) &&
        !isWithoutEffect(name)) {
      content.unknownFields.push_back(name);
    }
  }
  const bool ended = piece.ended || arguments.closed;
  const BenchForm form = formOf(arguments);
  if (record.has(Field::Function) && std::string_view("gem").starts_with(record[Field::Function]) &&
      arguments.options.size() == 1) {
    throw Unreadable("the command is cut short");
  }
  if (piece.format != LogFormat::HipblasLtBench && record.has(Field::Function) &&
      !holds(record[Field::Function], "gemm") && !holds(record[Field::Function], "$")) {
    return {};
  }
  const bool isMention =
      record.firstOf({Field::M, Field::N, Field::K, Field::Function, Field::Type, Field::TypeA})
          .empty();
  if (!arguments.placeholder.empty() && (!isMention || arguments.strayWords.size() == 1)) {
    throw Unreadable("'{}' may hold options; write them out, or import what `bash -x` prints",
                     printable(arguments.placeholder));
  }
  if (isMention && form != BenchForm::Cut) return {};
  if (piece.format == LogFormat::HipblasLtBench) record.set(Field::Function, "matmul");
  record.require({Field::Function});
  if (holds(record[Field::Function], "$")) record.mustBe(Field::Function, "written out");
  if (!readRocmFunction(record)) return {};
  if (arguments.brokenByComment)
    throw Unreadable("a comment ends the command before its last line");
  if (form == BenchForm::Cut) {
    if (record.has(Field::TypeD)) record.require({Field::Compute});
    throw Unreadable("it starts as a logged call, and is cut short after {}{}",
                     arguments.options.back().name.size() == 1 ? "-" : "--",
                     printable(arguments.options.back().name));
  }
  record.require({Field::M, Field::N, Field::K});
  if (!arguments.strayNumber.empty() && !record.isOn(Field::Grouped)) {
    throw Unreadable("the number {} belongs to no option", printable(arguments.strayNumber));
  }
  const std::string_view lastName = arguments.options.back().name;
  const std::optional<Field> last = fieldNamed(lastName);
  if (!ended && !last && !isWithoutEffect(lastName) && arguments.options.back().value.empty()) {
    throw Unreadable("the command is cut short");
  }
  // Logs give alpha, which people seldom do.
  const bool hasAlpha = arguments.has("alpha");
  if (!ended && hasAlpha && holds(record[Field::Function], "batched"))
    record.require({Field::Batch});
  if (form == BenchForm::Whole && record.ofHipblasLt) {
    record.require({Field::TransA, Field::TransB, Field::TypeA, Field::TypeB, Field::TypeC});
  }
  content.ending = endingOf(form, arguments, piece);
  setBenchDefaults(record);
  content.records.push_back(record);
  content.mayBeCut = !arguments.closed && (hasAlpha || (last && *last < Field::Count));
  return content;
}

Ending endingOfCommand(const Piece& piece) {
  const BenchArguments arguments = benchArgumentsOf(piece.text);
  return endingOf(formOf(arguments), arguments, piece);
}

bool isCutCommand(std::string_view command) {
  return formOf(benchArgumentsOf(command)) == BenchForm::Cut;
}

bool stopsShortOf(std::string_view command, std::string_view other) {
  const BenchArguments own = benchArgumentsOf(command);
  const std::vector<BenchOption> whole = benchArgumentsOf(other).options;
  if (own.closed || own.options.empty() || own.options.size() >= whole.size()) return false;
  for (size_t i = 0; i < own.options.size(); ++i) {
    if (!whole[i].name.starts_with(own.options[i].name)) return false;
  }
  // The command stops short only if a missing option would change the product.
  return std::any_of(whole.begin() + std::ssize(own.options), whole.end(),
                     [](const BenchOption& option) { return fieldNamed(option.name).has_value(); });
}

}  // namespace gemmtune::logs
