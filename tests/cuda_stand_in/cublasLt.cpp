// A cuBLASLt whose matmul only notes that it was called. Its descriptors are those of the real
// library that $STAND_IN_REAL_LT names, which need no GPU, or else its own.
#include <dlfcn.h>

#include <cstdlib>
#include <cstring>

#include "cuda_stand_in/words.h"

using namespace stand_in;

namespace {

constexpr int kInvalidValue = 7;

struct Attribute {
  size_t bytes;
  uint64_t value = 0;
};
using Descriptor = std::map<int, Attribute>;

// Those of cuBLASLt 13.1, and one that no release has.
Descriptor newOperation(int compute, int scale) {
  Descriptor operation;
  for (const int attribute :
       {0, 1, 2, 3, 4, 5, 6, 7, 15, 16, 22, 26, 31, 32, 33, 34, 35, 37, 200}) {
    operation[attribute] = {4};
  }
  for (const int attribute : {8, 10, 11, 12, 13, 14, 17, 18, 19, 20, 21, 23, 24, 36, 38}) {
    operation[attribute] = {8};
  }
  operation[25] = {1};
  for (const auto& [attribute, value] :
       {std::pair{0, compute}, {1, scale}, {6, 2}, {7, 1}, {22, -1}, {26, -1}, {200, 5}}) {
    operation[attribute].value = static_cast<uint32_t>(value);
  }
  return operation;
}

template <typename... Arguments>
auto realFunction(const char* name) {
  static const char* const path = std::getenv("STAND_IN_REAL_LT");
  static void* const library = path != nullptr ? dlopen(path, RTLD_LAZY) : nullptr;
  if (path != nullptr && library == nullptr) std::abort();
  return reinterpret_cast<int (*)(Arguments...)>(library != nullptr ? dlsym(library, name)
                                                                    : nullptr);
}

// By the real library if there is one, else by `own`.
template <typename Own, typename... Arguments>
int perform(const char* name, const Own& own, Arguments... arguments) {
  const auto real = realFunction<Arguments...>(name);
  return real != nullptr ? real(arguments...) : own(arguments...);
}

int setAttribute(Descriptor* descriptor, int attribute, const void* value, size_t bytes) {
  const auto found = descriptor->find(attribute);
  if (found == descriptor->end() || found->second.bytes != bytes) return kInvalidValue;
  std::memcpy(&found->second.value, value, bytes);
  return 0;
}

int getAttribute(Descriptor* descriptor, int attribute, void* value, size_t bytes,
                 size_t* written) {
  const auto found = descriptor->find(attribute);
  if (found == descriptor->end() || (bytes != 0 && bytes != found->second.bytes)) {
    return kInvalidValue;
  }
  *written = found->second.bytes;
  if (bytes != 0) std::memcpy(value, &found->second.value, bytes);
  return 0;
}

int destroy(Descriptor* descriptor) {
  delete descriptor;
  return 0;
}

std::map<int, uint64_t> stateOf(const char* getter, uint64_t address) {
  std::map<int, uint64_t> state;
  auto* const descriptor = reinterpret_cast<Descriptor*>(address);
  for (int attribute = 0; descriptor != nullptr && attribute < 40; ++attribute) {
    size_t bytes = 0;
    void* const none = nullptr;
    if (perform(getter, getAttribute, descriptor, attribute, none, size_t{0}, &bytes) != 0)
      continue;
    perform(getter, getAttribute, descriptor, attribute, &state[attribute], bytes, &bytes);
  }
  return state;
}

int noteMatmul(const char* name, const Words& words) {
  LibraryCall call{name, "", words, {stateOf("cublasLtMatmulDescGetAttribute", words[1])}};
  for (const size_t layout : {4, 6, 9, 11}) {
    call.state.push_back(stateOf("cublasLtMatrixLayoutGetAttribute", words.at(layout)));
  }
  // The start of the algorithm, which may not outlive the call.
  if (words[12] != 0) call.state.push_back({{0, *reinterpret_cast<const uint64_t*>(words[12])}});
  return noteCall(reinterpret_cast<const void*>(&noteMatmul), call);
}

}  // namespace

STAND_IN_TAKING_WORDS(cublasLtMatmul, noteMatmul)

extern "C" {

int cublasLtCreate(void** handle) {
  *handle = static_cast<void*>(handle);
  return 0;
}
int cublasLtDestroy(void* /*handle*/) { return 0; }

int cublasLtMatmulDescCreate(Descriptor** operation, int compute, int scale) {
  const auto own = [&](auto... /*same*/) {
    *operation = new Descriptor(newOperation(compute, scale));
    return 0;
  };
  return perform(__func__, own, operation, compute, scale);
}
int cublasLtMatrixLayoutCreate(Descriptor** layout, int type, uint64_t rows, uint64_t columns,
                               uint64_t ld) {
  const auto own = [&](auto... /*same*/) {
    *layout = new Descriptor{{0, {4, static_cast<uint64_t>(type)}},
                             {1, {4}},
                             {2, {8, rows}},
                             {3, {8, columns}},
                             {4, {8, ld}},
                             {5, {4, 1}},
                             {6, {8}},
                             {7, {8}},
                             {8, {4}}};
    return 0;
  };
  return perform(__func__, own, layout, type, rows, columns, ld);
}

#define STAND_IN_DESCRIPTOR(kind)                                                           \
  int kind##Destroy(Descriptor* one) { return perform(__func__, destroy, one); }            \
  int kind##SetAttribute(Descriptor* one, int attribute, const void* value, size_t bytes) { \
    return perform(__func__, setAttribute, one, attribute, value, bytes);                   \
  }                                                                                         \
  int kind##GetAttribute(Descriptor* one, int attribute, void* value, size_t bytes,         \
                         size_t* written) {                                                 \
    return perform(__func__, getAttribute, one, attribute, value, bytes, written);          \
  }
STAND_IN_DESCRIPTOR(cublasLtMatmulDesc)
STAND_IN_DESCRIPTOR(cublasLtMatrixLayout)

int cublasLtMatmulPreferenceCreate(Descriptor** preference) {
  *preference = new Descriptor{{1, {8}}, {3, {4}}, {5, {4}}, {6, {4}}, {7, {4}}, {8, {4}}};
  return 0;
}
int cublasLtMatmulPreferenceSetAttribute(Descriptor* one, int attribute, const void* value,
                                         size_t bytes) {
  return setAttribute(one, attribute, value, bytes);
}
int cublasLtMatmulPreferenceDestroy(Descriptor* preference) { return destroy(preference); }

// An algorithm is the workspace that it was chosen for. That of 1 byte fits nothing.
int cublasLtMatmulAlgoGetHeuristic(void* /*handle*/, void* /*operation*/, void* /*a*/, void* /*b*/,
                                   void* /*c*/, void* /*d*/, Descriptor* preference, int /*most*/,
                                   uint64_t* algorithm, int* count) {
  *algorithm = preference->at(1).value;
  *count = 1;
  return 0;
}
int cublasLtMatmulAlgoCheck(void* /*handle*/, void* /*operation*/, void* /*a*/, void* /*b*/,
                            void* /*c*/, void* /*d*/, const uint64_t* algorithm, void* /*result*/) {
  return *algorithm == 1 ? kInvalidValue : 0;
}
}
