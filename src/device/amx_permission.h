// Linux lets a process use AMX only once it has asked, since the tiles make every signal frame
// larger.
#pragma once

#include <string>
#include <vector>

namespace gemmtune {

// Returns the AMX extensions that the CPU has, and whose registers the system saves. It does not
// ask for permission to use them.
std::vector<std::string> amxExtensionsOfHost();

// Asks once, for all of the process's threads and its forks. The system refuses if a signal stack
// is too small, and afterwards refuses such stacks, so call it only to run a kernel that needs it.
bool isAmxPermitted();

}  // namespace gemmtune
