// Kernels include this file too, so it includes nothing.
#pragma once

namespace gemmtune {

// What an operand holds while it is timed.
enum class Fill {
  Random,  // uniform in (-1, 1), with full mantissas
  Constant,
  Integers,  // random, up to the value in magnitude
  Serial,    // the element's number, and functions of it
  Sine,
  Cosine,
  AbsSine,
  AbsCosine,
  Row,
  Column,
  Identity,
  WideRange,  // random sign and mantissa, exponent from -100 to 0
};

}  // namespace gemmtune
