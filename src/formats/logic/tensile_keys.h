// Parameters, problem types and sizes, as Tensile's configs and logic files spell them.
#pragma once

#include <array>
#include <span>
#include <utility>
#include <vector>

#include "formats/config/config.h"
#include "formats/yaml/flow.h"

namespace gemmtune {

// These are the operands in the order of a size's leading dimensions.
inline constexpr std::array<std::pair<Operand, Strides Shape::*>, 4> kKeyOrder{
    {{Operand::D, &Shape::d},
     {Operand::C, &Shape::c},
     {Operand::A, &Shape::a},
     {Operand::B, &Shape::b}}};

// These are the elements that logic keeps in its header instead, if Tensile must not see them.
inline constexpr std::array<std::pair<size_t, const char*>, 3> kWithheldElements{
    {{4, "GemmtuneProblemType"}, {5, "GemmtuneSolutions"}, {7, "GemmtuneRows"}}};

// Returns the value of MinimumRequiredVersion.
inline const char* tensileVersionOf(Dialect dialect) {
  return dialect == Dialect::Lite5 ? "5.0.0" : "4.33.0";
}

yaml::FlowMap parameterKeys(const Parameters& parameters);

yaml::FlowMap problemTypeKeys(const Problem& problem, Dialect dialect);
// These keys follow from the others, but Tensile's parser of logic wants them.
yaml::FlowMap derivedTypeKeys(const ProblemType& type);

std::vector<int> numbersOf(std::span<const DataType> types, Dialect dialect);

// Writes a size as the long form of Exact does.
IntList keyOf(const Shape& shape, const ProblemType& type);
// Returns whether every stride follows from that key.
bool keyTellsStrides(const Shape& shape, const ProblemType& type);
// Returns whether the strides are also the smallest valid ones.
bool isDense(const Shape& shape, const ProblemType& type);

}  // namespace gemmtune
