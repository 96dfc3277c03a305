// Why a narrow type is multiplied with ordinary instructions, which users would not expect of a
// GPU.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kernels/family.h"

namespace gemmtune {

// For a 16-bit, 8-bit or TF32 type that gets no matrix instructions on a GPU, returns a sentence
// with the cause, and with the type that would get them. `chosen` are the families of the tiles
// that a config gives, and is empty if it gives none.
std::optional<std::string> whyScalar(const ProblemType& type, const Target& target,
                                     const std::vector<const Family*>& chosen = {});

}  // namespace gemmtune
