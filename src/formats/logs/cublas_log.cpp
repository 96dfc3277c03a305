#include "formats/logs/cublas_log.h"

#include <algorithm>
#include <set>

#include "formats/logs/vendors.h"
#include "formats/logs/words.h"

namespace gemmtune::logs {
namespace {

constexpr size_t kMostSenders = 4096;
constexpr size_t kMostOverlappingCalls = 256;
constexpr size_t kMostArguments = 256;

bool isCublasGemm(std::string_view function) { return holds(folded(function), "gemm"); }

std::vector<Field> cublasArguments(std::string_view function) {
  using enum Field;
  if (!isCublasGemm(function) || holds(function, "Grouped")) return {};
  std::vector<Field> fields{TransA, TransB, M, N, K, Lda, Ldb, Ldc};
  if (function.starts_with("cublasGemm"))
    fields.insert(fields.end(), {TypeA, TypeB, TypeC, Compute});
  if (holds(function, "Batched")) fields.push_back(Batch);
  return fields;
}

}  // namespace

bool CublasLog::Sender::isPaid() const {
  return std::ranges::none_of(owed, [](const auto& entry) { return entry.second > 0; });
}

void CublasLog::open(std::string_view prefix, std::string_view text, int64_t line) {
  const std::string_view function = trimmed(cut(cut(text, "cublasStatus_t ").second, "(").first);
  Call call{printable(function, 100), line};
  std::string name = senderIn(prefix);
  if (const auto known = senders_.find(name); known != senders_.end()) {
    add(std::move(call), known->second);
  } else if (unattributed_.size() < kMostSenders) {
    unattributed_.emplace_back(std::move(name), std::move(call));
  } else {
    add(std::move(call), senders_[""]);
  }
}

CublasLog::Sender& CublasLog::senderOf(std::string_view prefix) {
  std::string name = senderIn(prefix);
  // A progress bar may stand between the prefix and a first line.
  const auto isOwn = [&](const auto& unattributed) { return unattributed.first.starts_with(name); };
  const auto isSame = [&](const auto& unattributed) { return unattributed.first == name; };
  // A prefix that changes with every line, such as its number, names no sender.
  if (!senders_.contains(name) &&
      (senders_.size() >= kMostSenders || std::ranges::none_of(unattributed_, isSame))) {
    name.clear();
  }
  Sender& sender = senders_[name];
  for (const auto& unattributed : unattributed_) {
    if (isOwn(unattributed)) add(unattributed.second, sender);
  }
  std::erase_if(unattributed_, isOwn);
  return sender;
}

bool CublasLog::goOn(std::string_view text, int64_t line, bool ended) {
  const auto [prefix, rest] = cut(text, "i!");
  const bool isArgument = holds(rest, "val=");
  if (!isArgument && !holds(rest, "Process="))
    return holds(rest, " Time: ") || holds(rest, " COMPILED ");
  // A line that lacks its newline may have lost the end of its value.
  if (!ended) return true;
  Sender& sender = senderOf(prefix);
  if (!isArgument) {
    sender.mathMode = printable(cut(rest, "MathMode=").second, 100);
    if (!sender.calls.empty()) sender.calls.back().mathMode = sender.mathMode;
    return true;
  }
  const std::optional<Field> field = fieldNamed(cut(rest, ":").first);
  // The log gives only beta's address, and not its value.
  if (!field || *field == Field::Beta) return true;
  if (!sender.opened && *field == Field::Ldc) {
    importedLogs_.lose({file_, line}, "the start of this record is missing");
  }
  if (sender.calls.empty() || sender.calls.back().arguments.size() == kMostArguments) return true;
  sender.calls.back().arguments.emplace_back(*field,
                                             printable(trimmed(cut(rest, "val=").second), 100));
  --sender.owed[*field];
  return true;
}

void CublasLog::finish() {
  for (auto& [name, call] : unattributed_) add(std::move(call), senders_[""]);
  unattributed_.clear();
  for (auto& [name, sender] : senders_) settle(sender);
}

void CublasLog::add(Call call, Sender& sender) {
  if (sender.isPaid() || sender.calls.size() == kMostOverlappingCalls) {
    settle(sender);
  }
  sender.opened = true;
  if (sender.calls.empty() && !isCublasGemm(call.function)) return;
  for (const Field field : cublasArguments(call.function)) ++sender.owed[field];
  call.mathMode = sender.mathMode;
  sender.calls.push_back(std::move(call));
}

void CublasLog::settle(Sender& sender) {
  Call common{.mathMode = sender.mathMode};
  std::set<std::string_view> functions;
  bool alike = sender.isPaid();
  // Lines are mixed, and not just missing, if they come late or where their call cannot have them.
  bool mixed = sender.isPaid() && sender.calls.size() > 1;
  for (const Call& call : sender.calls) {
    if (isCublasGemm(call.function)) functions.insert(call.function);
    const bool takesNoMatrix = holds(call.function, "Set") || holds(call.function, "Get");
    std::set<Field> own;
    for (const auto& [field, value] : call.arguments) {
      mixed = mixed || !own.insert(field).second || (takesNoMatrix && field == Field::K) ||
              (isCublasGemm(call.function) && own.size() == 1 && field != Field::TransA);
      const auto known =
          std::ranges::find(common.arguments, field, &std::pair<Field, std::string>::first);
      if (known == common.arguments.end()) {
        common.arguments.emplace_back(field, value);
      } else if (known->second != value) {
        alike = false;
      }
    }
  }
  alike = alike && functions.size() == 1;
  for (const Call& call : sender.calls) {
    if (!isCublasGemm(call.function)) continue;
    importedLogs_.attempt({file_, call.line}, [&] {
      if (holds(call.function, "Grouped")) throw Unreadable("grouped GEMMs are not supported");
      if (mixed && !alike) {
        throw Unreadable(
            "its lines are mixed with another call's; log each process to its own file, or label "
            "its lines, as srun -l does");
      }
      count(call, alike ? common : call);
    });
  }
  sender.calls.clear();
  sender.owed.clear();
}

void CublasLog::count(const Call& call, const Call& arguments) {
  const std::string_view function = call.function;
  Record record;
  for (const auto& [field, value] : arguments.arguments) record.set(field, value);
  record.set(Field::MathMode, arguments.mathMode);
  for (const Field field : cublasArguments(function)) record.require({field});
  if (!function.starts_with("cublasGemm"))
    setBlasType(cut(function, "cublas").second.substr(0, 1), record);
  if (holds(function, "Batched") && !holds(function, "Strided"))
    record.set(Field::BatchMode, "pointers");
  importedLogs_.count(gemmOf(record, importedLogs_.amd), LogFormat::Cublas, {file_, call.line});
}

}  // namespace gemmtune::logs
