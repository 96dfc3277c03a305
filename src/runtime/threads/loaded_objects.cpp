#include "runtime/threads/loaded_objects.h"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>

namespace gemmtune {
namespace {

// A child that is forked while another thread lists the libraries could never load one.
pthread_rwlock_t listingLock = PTHREAD_RWLOCK_INITIALIZER;

[[gnu::constructor]] void holdForksWhileListing() {
  pthread_atfork([] { pthread_rwlock_wrlock(&listingLock); },
                 [] { pthread_rwlock_unlock(&listingLock); },
                 [] { pthread_rwlock_init(&listingLock, nullptr); });
}

bool isAnothers(const void* function) {
  return function != nullptr && objectHolding(function) != objectHolding(&listingLock);
}

}  // namespace

std::vector<LoadedObject> loadedObjects() {
  pthread_rwlock_rdlock(&listingLock);
  std::vector<LoadedObject> objects = listLoadedObjects();
  pthread_rwlock_unlock(&listingLock);
  return objects;
}

const char* objectHolding(const void* address) {
  Dl_info info{};
  void* map = nullptr;
  if (dladdr1(address, &info, &map, RTLD_DL_LINKMAP) == 0) return nullptr;
  return static_cast<const link_map*>(map)->l_name;
}

const void* addressIn(const char* file) {
  void* const handle = dlopen(file, RTLD_LAZY | RTLD_NOLOAD);
  if (handle == nullptr) return nullptr;
  const link_map* map = nullptr;
  return dlinfo(handle, RTLD_DI_LINKMAP, static_cast<void*>(&map)) == 0 ? map->l_ld : nullptr;
}

void* globalFunction(const char* name) {
  for (void* const scope : {RTLD_DEFAULT, RTLD_NEXT}) {
    if (void* const function = dlsym(scope, name); isAnothers(function)) return function;
  }
  return nullptr;
}

void* functionIn(const char* object, int mode, const char* name) {
  void* const handle = dlopen(object, RTLD_LAZY | mode);
  if (handle == nullptr) return nullptr;
  if (void* const function = dlsym(handle, name); isAnothers(function)) return function;
  dlclose(handle);
  return nullptr;
}

void* functionNear(const void* address, const char* name) {
  const char* const object = objectHolding(address);
  return object != nullptr ? functionIn(object, RTLD_NOLOAD, name) : nullptr;
}

void* loadedFunction(const char* name) {
  if (void* const function = globalFunction(name)) return function;
  for (const LoadedObject& object : loadedObjects()) {
    if (void* const function = functionIn(object.name.c_str(), RTLD_NOLOAD, name)) return function;
  }
  return nullptr;
}

}  // namespace gemmtune
