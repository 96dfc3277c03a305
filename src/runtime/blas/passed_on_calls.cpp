#include "runtime/blas/passed_on_calls.h"

#include <atomic>
#include <new>

#include "gemm/recipe.h"
#include "runtime/api/memo.h"

namespace gemmtune {
namespace {

using PassedOnCalls = Memo<std::array<int64_t, 9>, bool>;

// It is never freed, since calls may come while the process exits.
constinit std::atomic<PassedOnCalls*> passedOnCalls = nullptr;

int64_t traitsOf(const BlasProduct& product, int64_t threads) {
  int64_t traits = threads * 16 + product.classOfScalars();
  for (const BlasMatrix* matrix : {&product.a, &product.b, &product.c}) {
    const auto misalignment = reinterpret_cast<uintptr_t>(matrix->data) % kAlignedBytes;
    traits = (traits * 4 + matrix->op.value_or(GEMMTUNE_AS_IS)) * kAlignedBytes +
             static_cast<int64_t>(misalignment);
  }
  return traits;
}

}  // namespace

PlainCall::PlainCall(const void* binding, const BlasProduct& product, int threads)
    : facts_{reinterpret_cast<intptr_t>(binding),
             product.m,
             product.n,
             product.k,
             product.a.ld,
             product.b.ld,
             product.c.ld,
             product.type,
             traitsOf(product, threads)} {}

bool PlainCall::wasPassedOn() const {
  const PassedOnCalls* const calls = passedOnCalls;
  return calls != nullptr && calls->find(facts_) != nullptr;
}

void PlainCall::rememberPassedOn() const {
  try {
    if (PassedOnCalls* none = nullptr; passedOnCalls == nullptr) {
      auto* const made = new PassedOnCalls;
      if (!passedOnCalls.compare_exchange_strong(none, made)) delete made;
    }
    passedOnCalls.load()->add(facts_, true);
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch)
    // The call is not remembered, and so is examined again the next time.
  }
}

}  // namespace gemmtune
