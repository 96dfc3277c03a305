// wgmma, Hopper's asynchronous matrix instruction. Its shape and types are part of its name, so the
// generated source gives them as the GEMMTUNE_WGMMA macros.
#pragma once

#include "kernels/sm80/accumulator_layout.cuh"
#include "kernels/sm90/tma.cuh"

// These are the asm operand numbers of the accumulators after the first, for each n.
#define GEMMTUNE_ACCUM_8(X) X(4) X(5) X(6)
#define GEMMTUNE_ACCUM_16(X) GEMMTUNE_ACCUM_8(X) X(7) X(8) X(9) X(10)
#define GEMMTUNE_ACCUM_24(X) GEMMTUNE_ACCUM_16(X) X(11) X(12) X(13) X(14)
#define GEMMTUNE_ACCUM_32(X) GEMMTUNE_ACCUM_24(X) X(15) X(16) X(17) X(18)
#define GEMMTUNE_ACCUM_40(X) GEMMTUNE_ACCUM_32(X) X(19) X(20) X(21) X(22)
#define GEMMTUNE_ACCUM_48(X) GEMMTUNE_ACCUM_40(X) X(23) X(24) X(25) X(26)
#define GEMMTUNE_ACCUM_56(X) GEMMTUNE_ACCUM_48(X) X(27) X(28) X(29) X(30)
#define GEMMTUNE_ACCUM_64(X) GEMMTUNE_ACCUM_56(X) X(31) X(32) X(33) X(34)
#define GEMMTUNE_ACCUM_72(X) GEMMTUNE_ACCUM_64(X) X(35) X(36) X(37) X(38)
#define GEMMTUNE_ACCUM_80(X) GEMMTUNE_ACCUM_72(X) X(39) X(40) X(41) X(42)
#define GEMMTUNE_ACCUM_88(X) GEMMTUNE_ACCUM_80(X) X(43) X(44) X(45) X(46)
#define GEMMTUNE_ACCUM_96(X) GEMMTUNE_ACCUM_88(X) X(47) X(48) X(49) X(50)
#define GEMMTUNE_ACCUM_104(X) GEMMTUNE_ACCUM_96(X) X(51) X(52) X(53) X(54)
#define GEMMTUNE_ACCUM_112(X) GEMMTUNE_ACCUM_104(X) X(55) X(56) X(57) X(58)
#define GEMMTUNE_ACCUM_120(X) GEMMTUNE_ACCUM_112(X) X(59) X(60) X(61) X(62)
#define GEMMTUNE_ACCUM_128(X) GEMMTUNE_ACCUM_120(X) X(63) X(64) X(65) X(66)
#define GEMMTUNE_ACCUM_136(X) GEMMTUNE_ACCUM_128(X) X(67) X(68) X(69) X(70)
#define GEMMTUNE_ACCUM_144(X) GEMMTUNE_ACCUM_136(X) X(71) X(72) X(73) X(74)
#define GEMMTUNE_ACCUM_152(X) GEMMTUNE_ACCUM_144(X) X(75) X(76) X(77) X(78)
#define GEMMTUNE_ACCUM_160(X) GEMMTUNE_ACCUM_152(X) X(79) X(80) X(81) X(82)
#define GEMMTUNE_ACCUM_168(X) GEMMTUNE_ACCUM_160(X) X(83) X(84) X(85) X(86)
#define GEMMTUNE_ACCUM_176(X) GEMMTUNE_ACCUM_168(X) X(87) X(88) X(89) X(90)
#define GEMMTUNE_ACCUM_184(X) GEMMTUNE_ACCUM_176(X) X(91) X(92) X(93) X(94)
#define GEMMTUNE_ACCUM_192(X) GEMMTUNE_ACCUM_184(X) X(95) X(96) X(97) X(98)
#define GEMMTUNE_ACCUM_200(X) GEMMTUNE_ACCUM_192(X) X(99) X(100) X(101) X(102)
#define GEMMTUNE_ACCUM_208(X) GEMMTUNE_ACCUM_200(X) X(103) X(104) X(105) X(106)
#define GEMMTUNE_ACCUM_216(X) GEMMTUNE_ACCUM_208(X) X(107) X(108) X(109) X(110)
#define GEMMTUNE_ACCUM_224(X) GEMMTUNE_ACCUM_216(X) X(111) X(112) X(113) X(114)
#define GEMMTUNE_ACCUM_232(X) GEMMTUNE_ACCUM_224(X) X(115) X(116) X(117) X(118)
#define GEMMTUNE_ACCUM_240(X) GEMMTUNE_ACCUM_232(X) X(119) X(120) X(121) X(122)
#define GEMMTUNE_ACCUM_248(X) GEMMTUNE_ACCUM_240(X) X(123) X(124) X(125) X(126)
#define GEMMTUNE_ACCUM_256(X) GEMMTUNE_ACCUM_248(X) X(127) X(128) X(129) X(130)
// clang-format on
#define GEMMTUNE_ACCUM_TEXT(number) ", %" #number
#define GEMMTUNE_ACCUM_OPERAND(number) , GEMMTUNE_WGMMA_CONSTRAINT(accum[number - 3])

namespace gemmtune {

// A wgmma is issued by a warp group, and has the shape m64 x n x 32 bytes of K. Each warp holds 16
// of the rows, laid out as for mma.sync.
constexpr int kWarpsPerGroup = 4;
constexpr int kWarpGroupSize = kWarpsPerGroup * kWarpSize;
constexpr int kWgmmaM = kWarpsPerGroup * kMmaM;
constexpr int kWgmmaKBytes = 32;
constexpr int kStepsPerAtom = kSwizzleBytes / kWgmmaKBytes;

// A wgmma finds an operand in shared memory by a descriptor, which counts in units of 16 bytes.
// Its low bits are the address, so adding to it moves it.
using SmemDescriptor = unsigned long long;
constexpr int kDescriptorUnit = 16;

// The operand has the 128-byte swizzle. The stride offset leads from one atom to the next. The
// leading offset is used only by an MN-major operand, and leads to its next box of 64 lines.
GEMMTUNE_INLINE SmemDescriptor makeSmemDescriptor(unsigned sharedAddress) {
  constexpr SmemDescriptor kSwizzleMode = 1;
  constexpr SmemDescriptor kStrideOffset = kLinesPerAtom * kSwizzleBytes / kDescriptorUnit;
  constexpr SmemDescriptor kLeadingOffset = kWgmmaM * kSwizzleBytes / kDescriptorUnit;
  return kSwizzleMode << 62 | kStrideOffset << 32 | kLeadingOffset << 16 |
         (sharedAddress & 0x3FFFF) / kDescriptorUnit;
}

// The simulator has its own versions of the instructions.
#ifndef GEMMTUNE_SIMULATED

// Starts accum += a b, with both operands in shared memory. Unless it `accumulates`, it overwrites
// the accumulators.
template <typename Accum, int Count>
GEMMTUNE_INLINE void wgmma(Accum (&accum)[Count], SmemDescriptor a, SmemDescriptor b,
                           int accumulates) {
  // The first three are outputs only so that their operand numbers do not depend on n.
  asm volatile(
      "{ .reg .pred adds; setp.ne.b32 adds, %2, 0;"
      "  wgmma.mma_async.sync.aligned." GEMMTUNE_WGMMA
      "  {%3" GEMMTUNE_WGMMA_ACCUM(GEMMTUNE_ACCUM_TEXT) "}, %0, %1, adds" GEMMTUNE_WGMMA_MODES "; }"
      : "+l"(a), "+l"(b), "+r"(accumulates),
        GEMMTUNE_WGMMA_CONSTRAINT(accum[0]) GEMMTUNE_WGMMA_ACCUM(GEMMTUNE_ACCUM_OPERAND));
  // clang-format on
}

// This wgmma takes `a` in registers, which must not change until the wgmma has finished. They are
// laid out as mma.sync's A fragment.
template <typename Accum, int Count>
GEMMTUNE_INLINE void wgmmaFromRegisters(Accum (&accum)[Count], const unsigned (&a)[4],
                                        SmemDescriptor b, int accumulates = 1) {
  int unused = 0;
  // clang-format off
  asm volatile("{ .reg .pred adds; setp.ne.b32 adds, %2, 0;"
               "  wgmma.mma_async.sync.aligned." GEMMTUNE_WGMMA
               "  {%3" GEMMTUNE_WGMMA_ACCUM(GEMMTUNE_ACCUM_TEXT) "}, " GEMMTUNE_WGMMA_A_REGISTERS ", %1, adds" GEMMTUNE_WGMMA_MODES "; }"
               : "+r"(unused), "+l"(b), "+r"(accumulates),
                 GEMMTUNE_WGMMA_CONSTRAINT(accum[0]) GEMMTUNE_WGMMA_ACCUM(GEMMTUNE_ACCUM_OPERAND)
               : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]));
  // clang-format on
}

// Orders earlier writes to the accumulators and operand registers before the wgmmas that follow.
GEMMTUNE_INLINE void wgmmaFence() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }

// Makes a group of the wgmmas that were issued since the last commit.
GEMMTUNE_INLINE void wgmmaCommit() {
  asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

// Waits until at most `Pending` of this warp's groups are unfinished.
template <int Pending>
GEMMTUNE_INLINE void wgmmaWait() {
  asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(Pending) : "memory");
}

// The compiler does not know that a wgmma is asynchronous. This keeps it from moving a use of the
// registers across this point.
template <typename Accum, int Count>
GEMMTUNE_INLINE void fenceAccum(Accum (&accum)[Count]) {
  GEMMTUNE_UNROLL
  for (Accum& value : accum) asm volatile("" : GEMMTUNE_WGMMA_CONSTRAINT(value)::"memory");
}

GEMMTUNE_INLINE void fenceOperand(unsigned (&operand)[4]) {
  GEMMTUNE_UNROLL
  for (unsigned& word : operand) asm volatile("" : "+r"(word)::"memory");
}

// With setmaxnreg, the whole warp group gives up all but so many registers per thread, or waits
// until it can have so many.
template <int Registers>
GEMMTUNE_INLINE void releaseRegisters() {
  asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(Registers));
}

template <int Registers>
GEMMTUNE_INLINE void acquireRegisters() {
  asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(Registers));
}

#endif

}  // namespace gemmtune
