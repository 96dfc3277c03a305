// What lets a child of fork() go on with the objects of a parent that had other threads.
#pragma once

#include <chrono>
#include <cstdint>
#include <mutex>

namespace gemmtune {

// Takes the process's one lock for rare, slow changes. fork() waits for it, so a child finds it
// free and what it guards whole.
std::unique_lock<std::timed_mutex> lockAgainstForks();
std::unique_lock<std::timed_mutex> tryLockAgainstForks(std::chrono::seconds patience);

// Returns a number that is higher in a child of fork() than in its parent.
uint32_t forkGeneration();

}  // namespace gemmtune
