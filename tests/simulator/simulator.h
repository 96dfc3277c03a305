// Runs unchanged GPU kernel source on the CPU device, in the order that is least kind to it:
// - each lane runs until it must wait before the next lane starts, and each warp before the next
//   warp, so a missing barrier shows; every other cluster takes its warps in reverse;
// - shared memory starts as NaN, and ends at an unmapped page;
// - cp.async, a TMA load and a wgmma spoil their destination at once, and land only at the wait
// that
//   covers them; an arrival from another block lands only when it is waited for;
// - a wgmma and a TMA store read at their wait, and what they read must not have changed since they
//   started;
// - a wait for TMA or for a wgmma ends only when no other lane can run;
// - a deadlock, a wrong count of bytes and a misaligned access are faults;
// - in a program that is linked with AddressSanitizer, kernels are compiled with it, and may touch
//   neither what lies before shared memory nor what lies around and between an operand's columns.
// It says nothing of a GPU's compiler, registers, rounding or speed, nor of a missing memory fence
// such as fence.proxy.async.
#pragma once

#include <memory>
#include <string>

#include "compile/toolchain.h"
#include "device/device.h"

namespace gemmtune::test {

Toolchain simulatorToolchain(const Target& target);

// The CPU device, which also tells the simulator of a launch's clusters and tensor maps.
std::unique_ptr<Device> openSimulator();

// The first thing that a simulated kernel did wrong since the last call, or nothing.
std::string takeSimulatorFault();

}  // namespace gemmtune::test
