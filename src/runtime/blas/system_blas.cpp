#include "runtime/blas/system_blas.h"

#include <dlfcn.h>

#include <filesystem>
#include <vector>

#include "runtime/api/options.h"
#include "runtime/threads/loaded_objects.h"

namespace gemmtune {
namespace {

void* defaultFunction(const char* name) { return functionIn("libblas.so.3", 0, name); }

// A program that is linked to the shim alone gets the system's BLAS before it has threads. If its
// first call loaded it, another thread could fork meanwhile, and leave the child half a library.
[[gnu::constructor]] void loadDefaultBlas() {
  const std::filesystem::path shim = objectHolding(reinterpret_cast<void*>(defaultFunction));
  const bool isPreloaded =
      environment("LD_PRELOAD").find(shim.filename().native()) != std::string::npos;
  if (!isPreloaded && globalFunction("dgemm_") == nullptr) defaultFunction("dgemm_");
}

}  // namespace

SystemRoutine::Binding SystemRoutine::bind(const void* caller) const {
  const auto widthOf = [&](const void* function) {
    return width_ != IntegerWidth::Unknown ? width_ : integerWidthOf(function);
  };
  if (void* const function = globalFunction(name_)) return {function, widthOf(function)};

  // A plug-in, such as NumPy, loads its BLAS outside the global scope.
  const auto address = reinterpret_cast<uintptr_t>(caller);
  Binding binding{.begin = address, .end = address + 1};
  const std::vector<LoadedObject> objects = loadedObjects();
  for (const LoadedObject& object : objects) {
    if (address < object.begin || address >= object.end) continue;
    binding.begin = object.begin;
    binding.end = object.end;
    binding.function = functionIn(object.name.c_str(), RTLD_NOLOAD, name_);
  }
  if (binding.function != nullptr) {
    binding.width = widthOf(binding.function);
    return binding;
  }

  // The caller names no BLAS, so it may mean any that is loaded. With none, it was linked to ours.
  binding.width = width_ != IntegerWidth::Unknown ? width_ : IntegerWidth::Bits32;
  for (const LoadedObject& object : objects) {
    void* const function = functionIn(object.name.c_str(), RTLD_NOLOAD, name_);
    if (function == nullptr || function == binding.function) continue;
    if (binding.function == nullptr) {
      binding.function = function;
      binding.width = widthOf(function);
    } else if (widthOf(function) != binding.width) {
      binding.width = IntegerWidth::Unknown;
    }
  }
  return binding;
}

const SystemRoutine::Binding& SystemRoutine::bindingFor(const void* caller) {
  const auto address = reinterpret_cast<uintptr_t>(caller);
  for (const Binding* known = bindings_; known != nullptr; known = known->next) {
    if (address >= known->begin && address < known->end) return *known;
  }
  // It is never freed, since calls may come while the process exits.
  auto* const binding = new Binding(bind(caller));
  while (!bindings_.compare_exchange_weak(binding->next, binding)) {
  }
  return *binding;
}

void SystemRoutine::openShortcut(const Binding& binding, uint64_t volume) {
  if (binding.function == nullptr) return;
  const std::atomic_ref own(binding.shortcut);
  if (own.load() == nullptr) {
    own = new Shortcut{reinterpret_cast<uintptr_t>(binding.function), binding.begin,
                       binding.end - binding.begin, volume};
  }
  shortcut_ = own.load();
}

void* SystemRoutine::functionOf(const Binding& binding) {
  if (binding.function != nullptr) return binding.function;
  if (!triedFallback_) {
    fallback_ = defaultFunction(name_);
    triedFallback_ = true;
  }
  return fallback_;
}

const SystemRoutine::Facts& SystemRoutine::factsOf(const Binding& binding, const void* caller) {
  const std::atomic_ref facts(binding.facts);
  if (facts.load() == nullptr) {
    const void* const function = functionOf(binding);
    facts = new Facts{vendorAt(name_, function), {function, caller}};
  }
  return *facts.load();
}

void* systemFunction(const char* name) {
  void* const function = loadedFunction(name);
  return function != nullptr ? function : defaultFunction(name);
}

}  // namespace gemmtune
