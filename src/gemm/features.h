// What language models ask of a GEMM beyond dense matrices. A family needs code for each.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "gemm/shape.h"

namespace gemmtune {

enum class Feature {
  Groups,
  ScaledSums,    // block scales of an operand that is not packed
  PackedWeight,  // 4 bits, with their own block scales
  Gate,
  Prepacked,
  Microscaling,  // OCP's MX formats for both operands: a power of two for each 32 of K
};

inline bool scalesSums(const InputOperand& input) {
  return input.blocks.exists() && !isPacked(input.stored);
}

// Matrix instructions apply these scales themselves, so such a type has no Feature::ScaledSums.
inline bool isMicroscaled(const ProblemType& type) {
  return type.b.blocks.exists() && type.b.blocks.type == DataType::E8;
}

std::vector<Feature> featuresOf(const ProblemType& type);
inline bool hasFeatures(const ProblemType& type) { return !featuresOf(type).empty(); }
// Returns whether the type computes what a type without features does.
inline bool isDense(const ProblemType& type) {
  return !hasFeatures(type) || featuresOf(type) == std::vector{Feature::Prepacked};
}

// Returns the name in the plural, such as "gated epilogues".
std::string_view nameOf(Feature feature);

// Returns a phrase for each grouping or block scaling that the type has, such as "groups along N".
std::vector<std::string> featurePhrases(const ProblemType& type);

// Returns the combination of features and types that has no meaning here, by name, if the type has
// one.
std::optional<std::string> whyFeaturesClash(const ProblemType& type);

// Returns why the type's features cannot have these sizes or strides, if they cannot.
std::optional<std::string> whyShapeClashes(const ProblemType& type, const Shape& shape);

}  // namespace gemmtune
