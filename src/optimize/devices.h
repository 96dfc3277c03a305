// The devices that a program multiplies on, and the library that each one's verdicts go in.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "measure/worker_client.h"
#include "optimize/places.h"
#include "optimize/program_call.h"
#include "runtime/library_file.h"
#include "tune/observer.h"

namespace gemmtune {

struct DeviceWork {
  DeviceId id;
  DeviceInfo info;
  std::filesystem::path file;
  PackedLibrary library;  // as it was last read or written
  std::string refusal;    // why its calls are left alone, if they are
};

using DevicesByName = std::map<std::string, DeviceWork>;

// Throws Error if none of them can be tuned, and InputError if the library is for another device.
DevicesByName devicesOf(const std::vector<ProgramCall>& calls, const LibraryPlace& place,
                        const WorkerOptions& options, Observer& observer);

}  // namespace gemmtune
