// The C API. Nothing is thrown past it.
#include <gemmtune/gemmtune.h>

#include <algorithm>
#include <array>
#include <optional>
#include <vector>

#include "runtime/api/open_library.h"
#include "runtime/api/options.h"
#include "runtime/api/prepacked_weight.h"
#include "runtime/api/refusal.h"
#include "runtime/api/scalars.h"
#include "runtime/api/weight_packing.h"
#include "runtime/threads/blas_threads.h"
#include "runtime/threads/loaded_objects.h"

struct gemmtune_library : gemmtune::OpenLibrary {
  using OpenLibrary::OpenLibrary;

  std::optional<gemmtune::BlasThreads> blasThreads;
};

namespace gemmtune {
namespace {

// No release's struct will be this large, so a struct_size that was never set is refused.
constexpr size_t kLargestStruct = 4096;

// These are the sizes in the first release. A struct that has grown is still accepted with these.
constexpr size_t kFirstCallBytes = offsetof(gemmtune_call, scale_d) + sizeof(void*);
constexpr size_t kFirstOptionsBytes = offsetof(gemmtune_options, threads) + sizeof(int64_t);
constexpr size_t kFirstChoiceBytes = offsetof(gemmtune_choice, tuned) + sizeof(int64_t);

// This is no std::string, since keeping a message must not fail, and must work while a thread ends.
thread_local std::array<char, 2048> lastError;

gemmtune_status failWith(gemmtune_status status, std::string_view message) {
  lastError.at(message.copy(lastError.data(), lastError.size() - 1)) = 0;
  return status;
}

template <typename Work>
gemmtune_status guarded(const Work& work) {
  try {
    return work();
  } catch (const Refusal& error) {
    return failWith(error.status(), error.what());
  } catch (const InputError& error) {
    return failWith(GEMMTUNE_INVALID_ARGUMENT, error.what());
  } catch (const OutOfMemory& error) {
    return failWith(GEMMTUNE_OUT_OF_MEMORY, error.what());
  } catch (const std::bad_alloc&) {
    return failWith(GEMMTUNE_OUT_OF_MEMORY, "the host has no more memory");
  } catch (const std::exception& error) {
    return failWith(GEMMTUNE_FAILED, error.what());
  }
}

template <typename Type>
Type& required(Type* pointer, const char* name) {
  if (pointer == nullptr) throw InputError("{} is null", name);
  return *pointer;
}

size_t checkedSize(size_t bytes, size_t least, const char* name) {
  if (bytes < least || bytes > kLargestStruct) {
    throw InputError("{0}'s struct_size is {1}; set it to sizeof(gemmtune_{0})", name, bytes);
  }
  return bytes;
}

// Converts a struct from a program that was built with any release to this release's layout.
template <typename Struct>
Struct asOfThisRelease(const Struct* given, size_t least, const char* name) {
  const size_t bytes = checkedSize(required(given, name).struct_size, least, name);
  const auto* const start = reinterpret_cast<const char*>(given);
  const size_t known = std::min(bytes, sizeof(Struct));
  if (std::any_of(start + known, start + bytes, [](char byte) { return byte != 0; })) {
    throw Refusal(GEMMTUNE_TOO_NEW, "{} sets a field that libgemmtune {} does not have", name,
                  GEMMTUNE_VERSION);
  }
  Struct copy{};
  std::memcpy(&copy, given, known);
  return copy;
}

Translation translationOf(const gemmtune_call* call) {
  Translation translation = call != nullptr && call->struct_size == sizeof *call
                                ? translate(*call)
                                : translate(asOfThisRelease(call, kFirstCallBytes, "call"));
  checkScalars(translation.call, translation.problemKey.type.compute);
  return translation;
}

std::optional<BlasThreads> threadsOfFile(const char* file) {
  if (file == nullptr) return std::nullopt;
  const void* const address = addressIn(file);
  if (address == nullptr) throw InputError("threads_of is {}, which is not loaded", file);
  return BlasThreads::ofObject(address);
}

gemmtune_status statusOf(const Decision& decision) {
  return decision.reason ? failWith(decision.status, *decision.reason) : GEMMTUNE_OK;
}

// On a CPU, a stream is the threads that are lent.
template <typename Work>
gemmtune_status withStream(gemmtune_library& library, void* stream, const Work& work) {
  if (library.deviceInfo().target.backend != Backend::Cpu) return work(stream);
  CallThreads threads = library.blasThreads ? library.blasThreads->forThisCall() : CallThreads();
  return work(threads.count() == library.deviceInfo().units ? threads.lent() : nullptr);
}

// Gives `visit` the translation of each group that is not empty, until one fails. The failure's
// message then names the group.
template <typename Visit>
gemmtune_status forEachGroup(const gemmtune_call* calls, size_t count, const Visit& visit) {
  for (size_t group = 0; group < count; ++group) {
    // The program's struct may have another size than ours.
    const size_t bytes = required(calls, "calls").struct_size;
    const auto* const call = reinterpret_cast<const gemmtune_call*>(
        reinterpret_cast<const char*>(calls) + group * bytes);
    const gemmtune_status status = guarded([&]() -> gemmtune_status {
      if (call->struct_size != bytes) throw InputError("its struct_size is not the first call's");
      Translation translation = translationOf(call);
      return isEmptyProduct(translation.call.shape) ? GEMMTUNE_OK : visit(translation);
    });
    if (status != GEMMTUNE_OK) {
      return failWith(status, fmt::format("group {}: {}", group, lastError.data()));
    }
  }
  return GEMMTUNE_OK;
}

}  // namespace
}  // namespace gemmtune

using namespace gemmtune;

gemmtune_status gemmtune_open(const char* path, const gemmtune_options* options,
                              gemmtune_library** library) {
  return guarded([&] {
    required(library, "library") = nullptr;
    const gemmtune_options given = options != nullptr
                                       ? asOfThisRelease(options, kFirstOptionsBytes, "options")
                                       : gemmtune_options{};
    OpenOptions opening = openOptionsOf(given);
    const std::optional<BlasThreads> blasThreads = threadsOfFile(given.threads_of);
    if (blasThreads && opening.threads == 0) opening.threads = blasThreads->forThisCall().count();
    *library = new gemmtune_library(&required(path, "path"), opening);
    (*library)->blasThreads = blasThreads;
    return GEMMTUNE_OK;
  });
}

void gemmtune_close(gemmtune_library* library) { delete library; }

const char* gemmtune_device(const gemmtune_library* library) {
  return library != nullptr ? library->deviceText().c_str() : "";
}

gemmtune_status gemmtune_choose(gemmtune_library* library, const gemmtune_call* call,
                                size_t workspace_bytes, gemmtune_choice* choice) {
  return guarded([&]() -> gemmtune_status {
    OpenLibrary& open = required(library, "library");
    const size_t bytes =
        checkedSize(required(choice, "choice").struct_size, kFirstChoiceBytes, "choice");
    const Translation translation = translationOf(call);
    gemmtune_choice result{bytes, ""};
    if (!isEmptyProduct(translation.call.shape)) {
      const Decision decision = open.decide(translation, lessAllowance(workspace_bytes));
      if (decision.kernelTable == nullptr) return statusOf(decision);
      const Choice& made = decision.choice;
      result = {bytes,
                decision.kernelTable->nameOf(made.solution).c_str(),
                withAllowance(made.workspaceBytes),
                made.microseconds,
                made.entry ? 1 : 0,
                decision.batchInvariant ? 1 : 0};
    }
    if (bytes > sizeof result) std::memset(choice, 0, bytes);
    std::memcpy(choice, &result, std::min(bytes, sizeof result));
    return GEMMTUNE_OK;
  });
}

gemmtune_status gemmtune_workspace_bytes(gemmtune_library* library, const gemmtune_call* call,
                                         size_t* bytes) {
  if (bytes == nullptr) return failWith(GEMMTUNE_INVALID_ARGUMENT, "bytes is null");
  gemmtune_choice choice{sizeof choice};
  const gemmtune_status status = gemmtune_choose(library, call, SIZE_MAX, &choice);
  *bytes = choice.workspace_bytes;
  return status;
}

gemmtune_status gemmtune_gemm(gemmtune_library* library, const gemmtune_call* call, void* workspace,
                              size_t workspace_bytes, void* stream) {
  return guarded([&]() -> gemmtune_status {
    OpenLibrary& open = required(library, "library");
    Translation translation = translationOf(call);
    Call& own = translation.call;
    if (isEmptyProduct(own.shape)) return GEMMTUNE_OK;
    checkPrepackedWeight(translation, open);
    giveWorkspace(own, workspace, workspace_bytes);
    return withStream(*library, stream, [&](void* ownStream) {
      own.stream = ownStream;
      return statusOf(open.run(translation));
    });
  });
}

gemmtune_status gemmtune_grouped_workspace_bytes(gemmtune_library* library,
                                                 const gemmtune_call* calls, size_t count,
                                                 size_t* bytes) {
  return guarded([&] {
    OpenLibrary& open = required(library, "library");
    required(bytes, "bytes") = 0;
    return forEachGroup(calls, count, [&](const Translation& translation) {
      const Decision decision = open.decide(translation);
      *bytes = std::max(*bytes, withAllowance(decision.choice.workspaceBytes));
      return statusOf(decision);
    });
  });
}

gemmtune_status gemmtune_grouped_gemm(gemmtune_library* library, const gemmtune_call* calls,
                                      size_t count, void* workspace, size_t workspace_bytes,
                                      void* stream) {
  return guarded([&]() -> gemmtune_status {
    OpenLibrary& open = required(library, "library");
    std::vector<std::pair<Translation, Decision>> groups;
    const gemmtune_status status = forEachGroup(calls, count, [&](Translation& translation) {
      giveWorkspace(translation.call, workspace, workspace_bytes);
      checkPrepackedWeight(translation, open);
      checkPointers(translation);
      open.logIfUntuned(translation);
      groups.emplace_back(translation, open.decide(translation, translation.call.workspaceBytes));
      return statusOf(groups.back().second);
    });
    if (status != GEMMTUNE_OK) return status;
    return withStream(*library, stream, [&](void* ownStream) -> gemmtune_status {
      for (auto& [translation, decision] : groups) {
        translation.call.stream = ownStream;
        open.run(*decision.kernelTable, decision.choice.solution, translation);
      }
      return GEMMTUNE_OK;
    });
  });
}

gemmtune_status gemmtune_pack_weight(const gemmtune_weight* weight, void* data, size_t data_bytes,
                                     void* scales, size_t scale_bytes,
                                     gemmtune_packed_weight* packed) {
  return guarded([&] {
    const size_t bytes =
        checkedSize(required(packed, "packed").struct_size, sizeof *packed, "packed_weight");
    const auto arrayAt = [](void* start, size_t size) {
      return std::span(static_cast<std::byte*>(start), start != nullptr ? size : 0);
    };
    const gemmtune_packed_weight result =
        packWeight(asOfThisRelease(weight, sizeof *weight, "weight"), arrayAt(data, data_bytes),
                   arrayAt(scales, scale_bytes));
    std::memset(packed, 0, bytes);
    *packed = result;
    packed->struct_size = bytes;
    return GEMMTUNE_OK;
  });
}

gemmtune_status gemmtune_prepacked_bytes(const gemmtune_call* call, size_t* bytes) {
  return guarded([&] {
    required(bytes, "bytes") = 0;
    *bytes = WeightToPrepack(asOfThisRelease(call, kFirstCallBytes, "call")).bytes();
    return GEMMTUNE_OK;
  });
}

gemmtune_status gemmtune_prepack(const gemmtune_call* call, void* memory, size_t bytes,
                                 gemmtune_matrix* prepacked) {
  return guarded([&] {
    gemmtune_matrix& result = required(prepacked, "prepacked");
    const WeightToPrepack weight(asOfThisRelease(call, kFirstCallBytes, "call"));
    result = weight.prepackInto(memory, bytes);
    return GEMMTUNE_OK;
  });
}

const char* gemmtune_last_error() { return lastError.data(); }

const char* gemmtune_version() { return GEMMTUNE_VERSION; }
