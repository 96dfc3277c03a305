// Runs unchanged GPU kernel source on the CPU device, in the order that is least kind to it:
// - each lane runs to its barrier before the next lane starts, so a missing barrier shows;
//   a warp's instruction waits only for that warp, which still reaches the barrier first;
// - shared memory starts as NaN, and ends at an unmapped page;
// - an asynchronous copy spoils its destination at once, and lands only at the wait that covers it;
// - a misaligned access is a fault;
// - in a program that is linked with AddressSanitizer, kernels are compiled with it, and may touch
//   neither what lies before shared memory nor what lies around and between an operand's columns.
// It says nothing of a GPU's compiler, rounding or speed, and has neither clusters nor warp groups.
#pragma once

#include <string>

#include "compile/toolchain.h"

namespace gemmtune::test {

Toolchain simulatorToolchain(const Target& target);

// What a simulated kernel did wrong since the last call, or nothing.
std::string takeSimulatorFault();

}  // namespace gemmtune::test
