// Finding functions in the executable and the libraries that the process has loaded. The shim's own
// are never found, and a library stays loaded once one of its functions has been.
#pragma once

#include <vector>

#include "base/shared_library.h"

namespace gemmtune {

// This is safe while another thread forks.
std::vector<LoadedObject> loadedObjects();

// Returns the name of the loaded object that holds the address, or null.
const char* objectHolding(const void* address);

// Returns some address in the object of this file. Returns null if that is not loaded.
const void* addressIn(const char* file);

// These give null if there is no such function.
void* globalFunction(const char* name);
// Looks in the object and in what it depends on. `mode` is for dlopen.
void* functionIn(const char* object, int mode, const char* name);
// Looks in the object that holds the address, and in what it depends on.
void* functionNear(const void* address, const char* name);
// Returns the function from the first loaded object that has it.
void* loadedFunction(const char* name);

}  // namespace gemmtune
