// PyTorch's TunableOp files: an operator, a problem, and in a results file a solution and a time.
#include "formats/logs/vendors.h"
#include "formats/logs/words.h"

namespace gemmtune::logs {
namespace {

// Takes the first of the types that underscores join. Float8_e4m3fn has one of its own.
std::string_view takeTorchType(std::string_view& types) {
  const size_t end = types.find('_', types.starts_with("Float8_") ? 7 : 0);
  const std::string_view type = types.substr(0, end);
  types = end == std::string_view::npos ? "" : types.substr(end + 1);
  return type;
}

// Sets the fields from the words that follow `mark`, if the problem has it.
void readPart(std::string_view problem, std::string_view mark, std::initializer_list<Field> fields,
              Record& record) {
  if (!holds(problem, mark)) return;
  std::string_view rest = cut(problem, mark).second;
  for (const Field field : fields) {
    const auto [word, after] = cut(rest, "_");
    record.set(field, word);
    rest = after;
  }
  record.require(fields);
}

}  // namespace

LineContent readTunableOpLine(const Piece& piece) {
  const auto [line, parameters] = cut(piece.text, "BLAS_PARAMS:");
  const auto [kind, rest] = cut(line, "TunableOp_");
  // A spreadsheet that saves the file again may change the separator, and add quotes.
  const std::vector<std::string_view> cells = wordsOf(rest, ",;\t\"");
  const bool scaled = kind.ends_with("ScaledGemm");
  const bool batched = kind.ends_with("GemmStridedBatched");
  const bool biased = kind.ends_with("GemmAndBias");
  if (!scaled && !batched && !biased && !kind.ends_with("Gemm")) {
    throw Unreadable("this kind of TunableOp is not supported");
  }
  if (cells.size() < 2 || cells[1].find('_') != 2) {
    throw Unreadable("the operator must be followed by a problem such as tn_1280_48_832");
  }
  std::string_view types = cells[0];
  const std::string_view problem = cells[1];
  Record record;
  record.set(Field::Layout, problem.substr(0, 2));
  readPart(problem, "_", {Field::M, Field::N, Field::K}, record);
  readPart(problem, "_B_", {Field::Batch}, record);
  readPart(problem, "_ld_", {Field::Lda, Field::Ldb, Field::Ldc}, record);
  if (batched) record.require({Field::Batch});
  if (biased) record.set(Field::Bias, "true");
  record.set(Field::TypeA, takeTorchType(types));
  record.require({Field::TypeA});
  if (scaled) {
    record.set(Field::TypeB, takeTorchType(types));
    record.set(Field::TypeD, takeTorchType(types));
    record.require({Field::TypeB, Field::TypeD});
    record.set(Field::ScaleA, holds(problem, "_rw_1") ? "vector" : "scalar");
    const std::string_view bias = cut(problem, "_bias_").second;
    if (!bias.empty() && bias != "None") {
      record.set(Field::Bias, "true");
      record.set(Field::BiasType, bias);
    }
  }
  if (cells.size() > 3) record.set(Field::Milliseconds, cells[3]);
  const std::string_view beta = trimmed(cut(cut(parameters, " beta:").second, ",").first);
  if (realIn(beta)) record.set(Field::Beta, beta);
  LineContent content{{record}};
  content.mayBeCut = cells.size() == 2 && parameters.empty();
  content.routine = scaled ? "scaled" : batched ? "batched" : biased ? "biased" : "";
  if (holds(problem, scaled ? "_bias_" : "_ld_")) {
    content.ending = Ending::Full;
  } else if (content.mayBeCut) {
    content.ending = Ending::Early;
  }
  return content;
}

}  // namespace gemmtune::logs
