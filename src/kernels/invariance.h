// What makes a type batch-invariant: on each target it has one way of summing, which depends on
// nothing but K. Solutions that were tuned apart can therefore share a library.
#pragma once

#include "kernels/family.h"

namespace gemmtune {

// A CPU sums K in equal blocks that are at most this deep, and a multiple of kInvariantUnroll.
inline constexpr int kInvariantBlockDepth = 256;
inline constexpr int kInvariantUnroll = 8;

// Returns whether the order of summation must be fixed. Integer sums are exact in any order.
bool hasFixedOrder(const ProblemType& type);

// For a batch-invariant type, this overrides the parameters that would change its bits or exclude a
// size. Any other type's parameters stay as they are.
Parameters withFixedOrder(Parameters parameters, const ProblemType& type);

// The type must be batch-invariant. Only the general kernel may sum in another way than the type
// does.
std::variant<Summation, Rejection> summationOf(const Family& family, const Parameters& parameters,
                                               const ProblemType& type, const Target& target);

// Returns a simple solution whose bits all the others with that summation must give.
Recipe referenceFor(Summation summation, const ProblemType& type, const Target& target);

}  // namespace gemmtune
