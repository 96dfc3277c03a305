// Finding functions in the executable and the libraries that the process has loaded. The shim's own
// are never found, and a library stays loaded once one of its functions has been.
#pragma once

#include <vector>

#include "base/shared_library.h"

namespace gemmtune {

// Safe beside a fork in another thread.
std::vector<LoadedObject> loadedObjects();

// The name of the one that holds the address, or null.
const char* objectHolding(const void* address);

// Some address in the object of this file. Null if that is not loaded.
const void* addressIn(const char* file);

// These give null if there is no such function.
void* globalFunction(const char* name);
// In the object or in what it depends on. `mode` is for dlopen.
void* functionIn(const char* object, int mode, const char* name);
// The same, for the object that holds the address.
void* functionNear(const void* address, const char* name);
// In the first object that has it.
void* loadedFunction(const char* name);

}  // namespace gemmtune
