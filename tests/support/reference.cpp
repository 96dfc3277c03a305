#include "support/reference.h"

#include <algorithm>
#include <cmath>
#include <complex>

namespace gemmtune::test {
namespace {

using enum DataType;
using Number = std::complex<double>;

Number numberAt(const Matrix& matrix, Spot spot, bool complex) {
  return {matrix.at(spot), complex ? matrix.at({spot.row, spot.column, spot.batch, 1}) : 0};
}

// A bound on its magnitude that is quicker to find.
double sizeOf(Number number) { return std::abs(number.real()) + std::abs(number.imag()); }

bool isScaledFirst(const ProblemType& type, Operand operand) {
  return type.a.scale == ScaleKind::Scalar &&
         (operand == Operand::A ? bytesOf(type.a.stored) > bytesOf(type.a.multiplied)
                                : bytesOf(type.b.stored) > bytesOf(type.b.multiplied));
}

// As docs/types.md has it. `turn` is 0 for A and 1 for B.
double roundedAtRandom(DataType type, double value, uint64_t seed, int64_t serial, int turn) {
  uint64_t z = seed + 0x9E3779B97F4A7C15 * (3 * serial + turn + 1);
  for (const auto& [shift, factor] :
       {std::pair<int, uint64_t>{30, 0xBF58476D1CE4E5B9}, {27, 0x94D049BB133111EB}, {31, 1}}) {
    z = (z ^ z >> shift) * factor;
  }
  const int bits = type == F8 || type == F8Fnuz ? 20 : 21;
  const double chance = std::ldexp(static_cast<double>(z >> (64 - bits)), -bits);
  const auto [inner, outer] = neighboursOf(type, value);
  return inner != outer && (value - inner) / (outer - inner) + chance >= 1 ? outer : inner;
}

// A row of op(A) or a column of op(B), as it is multiplied, part after part.
struct Line {
  std::vector<double> values;
  double norm = 0;
  double storedSum = 0,
         storedSize = 0;  // of the values as they are stored, and of their magnitudes
};

std::vector<Line> linesOf(const Case& subject, const Operands& operands, Operand operand,
                          int64_t batch, int64_t depth) {
  const ProblemType& type = subject.type;
  const bool isA = operand == Operand::A;
  const Matrix& matrix = isA ? operands.a : operands.b;
  const DataType multiplied = isA ? type.a.multiplied : type.b.multiplied;
  const bool alongColumns = isA ? type.a.transposed : !type.b.transposed;
  const bool conjugate = isComplex(multiplied) && (isA ? type.a.conjugated : type.b.conjugated);
  const bool scaled = isScaledFirst(type, operand);
  const double scale = scaled ? (isA ? operands.scaleA : operands.scaleB)->at({}) : 1;
  const int parts = partsOf(multiplied);
  const DataType partType = partTypeOf(multiplied);

  std::vector<Line> lines(isA ? subject.shape.m : subject.shape.n);
  for (int64_t i = 0; i < std::ssize(lines); ++i) {
    Line& line = lines[i];
    line.values.reserve(depth * parts);
    for (int64_t k = 0; k < depth; ++k) {
      for (int part = 0; part < parts; ++part) {
        double value = matrix.at(alongColumns ? Spot{k, i, batch, part} : Spot{i, k, batch, part});
        line.storedSum += value;
        line.storedSize += std::abs(value);
        if (scaled) value = rounded(F32, value * scale);
        if (type.isRoundedAtRandom(isA ? type.a : type.b)) {
          value = roundedAtRandom(partType, value, subject.inputs.seed,
                                  i + std::ssize(lines) * (k + depth * batch), isA ? 0 : 1);
        }
        if (partType != matrix.partType() || partType == TF32) value = rounded(partType, value);
        line.values.push_back(conjugate && part == 1 ? -value : value);
        line.norm += value * value;
      }
    }
    line.norm = std::sqrt(line.norm);
  }
  return lines;
}

Number productOf(const Line& row, const Line& column, bool complex) {
  const double* a = row.values.data();
  const double* b = column.values.data();
  const size_t length = row.values.size();
  double even = 0;
  double odd = 0;
  double imaginary = 0;
  for (size_t k = 0; k + 1 < length; k += 2) {
    even += a[k] * b[k];
    odd += a[k + 1] * b[k + 1];
    if (complex) imaginary += a[k] * b[k + 1] + a[k + 1] * b[k];
  }
  if (length % 2 == 1) even += a[length - 1] * b[length - 1];
  return {complex ? even - odd : even + odd, imaginary};
}

double activated(Activation function, double x, double p, double q) {
  constexpr double kRoot = 0.7978845608028654;
  const auto inner = [&] { return kRoot * x * (1 + 0.044715 * x * x); };
  switch (function) {
    case Activation::None:
      return x;
    case Activation::Abs:
      return std::abs(x);
    case Activation::Clamp:
      return std::max(p, std::min(x, q));
    case Activation::ClippedRelu:
      return x > p ? std::min(x, q) : 0;
    case Activation::DGelu:
      return (1 + std::tanh(inner()) +
              kRoot * x * (1 + 3 * 0.044715 * x * x) / std::pow(std::cosh(inner()), 2)) /
             2;
    case Activation::DRelu:
      return x > 0 ? 1 : 0;
    case Activation::Exp:
      return std::exp(x);
    case Activation::Gelu:
      return x * (1 + std::tanh(inner())) / 2;
    case Activation::GeluScaling:
      return p * x * (1 + std::tanh(inner())) / 2;
    case Activation::LeakyRelu:
      return x > 0 ? x : p * x;
    case Activation::Relu:
      return std::max(x, 0.0);
    case Activation::Sigmoid:
      return 1 / (1 + std::exp(-x));
    case Activation::Silu:
      return x / (1 + std::exp(-x));
    case Activation::Swish:
      return x / (1 + std::exp(-p * x));
    case Activation::Tanh:
      return q * std::tanh(p * x);
  }
  return NAN;
}

bool isPiecewiseLinear(Activation function) {
  using enum Activation;
  return function == None || function == Abs || function == Clamp || function == ClippedRelu ||
         function == DRelu || function == LeakyRelu || function == Relu;
}

Range roundedRange(DataType type, Range range) {
  const double least = rounded(type, range.least);
  return {least, range.most == range.least ? least : rounded(type, range.most)};
}

class Reference {
 public:
  Reference(const Case& subject, const Operands& operands, bool shortSums)
      : subject_(subject), operands_(operands) {
    const auto& [type, shape, inputs] = subject;
    alpha_ = {scalar(inputs.alpha), scalar(inputs.alphaImaginary)};
    beta_ = {scalar(inputs.beta), scalar(inputs.betaImaginary)};
    depth_ = alpha_ == 0.0 ? 0 : shape.k;
    if (inputs.a.fill == Fill::Integers || isInteger(arithmetic_)) return;
    // The bound for a sum in any order. A whole last place, since tensor cores truncate.
    roundoff_ = 8 * lastPlace_;
    if (isInteger(type.a.multiplied)) return;
    sumRoundoff_ = static_cast<double>(depth_ * partsOf(type.a.multiplied)) * lastPlace_;
    // The product of the low parts is up to 2 last places, and each low part loses up to 1.
    if (type.a.multiplied == DataType::TF32x3) sumRoundoff_ += 4 * lastPlace_;
    if (shortSums && (type.a.multiplied == F8 || type.a.multiplied == BF8)) sumRoundoff_ += 0x1p-9;
  }

  Expected compute() {
    const Shape& shape = subject_.shape;
    if (shape.m * shape.n * shape.batch == 0) {
      if (operands_.amax) expected_.amax = {{operands_.amax->at({}), operands_.amax->at({})}};
      return expected_;
    }
    if (operands_.amax) expected_.amax.resize(1);
    for (int64_t batch = 0; batch < shape.batch; ++batch) {
      const auto rows = linesOf(subject_, operands_, Operand::A, batch, depth_);
      const auto columns = linesOf(subject_, operands_, Operand::B, batch, depth_);
      unrounded_.clear();
      for (int64_t j = 0; j < shape.n; ++j) {
        for (int64_t i = 0; i < shape.m; ++i) addElement({i, j, batch}, rows[i], columns[j]);
      }
      if (subject_.type.hasBiasGradient()) addBiasGradient(rows, columns);
    }
    return std::move(expected_);
  }

 private:
  double scalar(double value) const { return rounded(partTypeOf(subject_.type.compute), value); }

  Number scale(const std::optional<Matrix>& scales, int64_t position = 0) const {
    return scales ? numberAt(*scales, {position}, complex_) : 1;
  }

  void addBiasGradient(const std::vector<Line>& rows, const std::vector<Line>& columns) {
    const auto& [type, shape, inputs] = subject_;
    const auto add = [&](Range sum, double error) {
      expected_.biasGradient.push_back(
          roundedRange(subject_.type.epilogue.biasTypes.at(subject_.inputs.biasType),
                       {sum.least - error, sum.most + error}));
    };
    if (type.epilogue.biasSource != BiasSource::D) {
      const double roundoff =
          inputs.a.fill == Fill::Integers ? 0 : static_cast<double>(depth_) * lastPlace_;
      for (const Line& line : type.epilogue.biasSource == BiasSource::A ? rows : columns) {
        add({line.storedSum, line.storedSum}, roundoff * line.storedSize);
      }
      return;
    }
    const bool alongN = runsAlongN(type.epilogue.bias, inputs);
    const int64_t length = alongN ? shape.m : shape.n;
    for (int64_t line = 0; line < (alongN ? shape.n : shape.m); ++line) {
      Range sum;
      double size = 0;
      for (int64_t i = 0; i < length; ++i) {
        const Range term = unrounded_[alongN ? line * shape.m + i : i * shape.m + line];
        sum = {sum.least + term.least, sum.most + term.most};
        size += std::max(-term.least, term.most);
      }
      add(sum, static_cast<double>(length) * lastPlace_ * size);
    }
  }

  void addElement(Spot spot, const Line& row, const Line& column) {
    const ProblemType& type = subject_.type;
    const Epilogue& epilogue = type.epilogue;
    const auto along = [&](VectorSide side) {
      return runsAlongN(side, subject_.inputs) ? spot.column : spot.row;
    };
    const bool vectors = type.a.scale == ScaleKind::Vector;
    Number factor = alpha_ * scale(operands_.alphaVector, along(epilogue.alphaVector));
    if (!isScaledFirst(type, Operand::A)) factor *= scale(operands_.scaleA, vectors ? spot.row : 0);
    if (!isScaledFirst(type, Operand::B)) {
      factor *= scale(operands_.scaleB, vectors ? spot.column : 0);
    }
    Number old = 0;
    if (beta_ != 0.0)
      old = beta_ * numberAt(operands_.c(), spot, complex_) * scale(operands_.scaleC);
    Number bias = 0;
    if (operands_.bias && !epilogue.gradient) bias = scale(operands_.bias, along(epilogue.bias));
    bias = {rounded(arithmetic_, bias.real()), bias.imag()};

    const Number value = factor * productOf(row, column, complex_) + old + bias;
    // The product of the norms bounds the sum of the terms' magnitudes. An atomic reduction rounds
    // beta C once for each split.
    const double size = sizeOf(factor) * row.norm * column.norm + sizeOf(old) + sizeOf(bias);
    const double error = (sumRoundoff_ + roundoff_) * size;
    const auto around = [](double middle, double radius) {
      return Range{middle - radius, middle + radius};
    };
    const Number scaleD = scale(operands_.scaleD);
    if (complex_) {
      for (const auto part :
           {+[](Number z) { return z.real(); }, +[](Number z) { return z.imag(); }}) {
        if (operands_.e) expected_.e.push_back(around(part(value), error));
        expected_.d.push_back(around(part(value * scaleD), 2 * error * sizeOf(scaleD)));
      }
    } else {
      finishReal(spot, around(value.real(), error), scaleD.real());
    }
  }

  void finishReal(Spot spot, Range range, double scaleD) {
    const ProblemType& type = subject_.type;
    if (!type.epilogue.gradient) {
      if (operands_.e) expected_.e.push_back(roundedRange(type.epilogue.typeE, range));
      if (type.epilogue.activation) range = roundedRange(arithmetic_, activatedRange(range));
    } else if (operands_.e) {
      const double e = operands_.e->at(spot);
      expected_.e.push_back({e, e});
      if (subject_.inputs.activation != Activation::None) {
        const Range factor = roundedRange(arithmetic_, activatedRange({e, e}));
        const auto [least, most] =
            std::minmax({range.least * factor.least, range.least * factor.most,
                         range.most * factor.least, range.most * factor.most});
        range = roundedRange(arithmetic_, {least, most});
      }
    }
    if (operands_.amax) {
      Range& amax = expected_.amax.front();
      amax.least = std::max({amax.least, range.least, -range.most});
      amax.most = std::max({amax.most, range.most, -range.least});
    }
    range = {range.least * scaleD, range.most * scaleD};
    if (scaleD < 0) std::swap(range.least, range.most);
    range = roundedRange(arithmetic_, range);
    if (type.hasBiasGradient()) unrounded_.push_back(range);
    if (type.epilogue.stochasticRounding && isEightBitFloat(type.output)) {
      range = {std::ranges::min(neighboursOf(type.output, range.least)),
               std::ranges::max(neighboursOf(type.output, range.most))};
    }
    expected_.d.push_back(roundedRange(type.output, range));
  }

  Range activatedRange(Range x) const {
    const Activation function = subject_.inputs.activation;
    const double p = scalar(subject_.inputs.activationP);
    const double q = scalar(subject_.inputs.activationQ);
    const double first = activated(function, x.least, p, q);
    Range y{first, first};
    for (const double corner : {x.most, 0.0, std::nextafter(p, INFINITY)}) {
      if (corner <= x.least || corner > x.most) continue;
      const double value = activated(function, corner, p, q);
      y = {std::min(y.least, value), std::max(y.most, value)};
    }
    if (isPiecewiseLinear(function)) return y;

    const double slack = 4 * lastPlace_ * (2 + std::abs(x.most));
    if (function == Activation::Exp) {
      return {y.least * std::max(1 - slack, 0.5) - 1e-37, y.most * (1 + slack) + 1e-37};
    }
    // The second term covers a turning point within the range.
    const double error =
        (slack + std::pow(x.most - x.least, 2)) * (1 + std::abs(p)) * (1 + std::abs(q));
    return {y.least - error, y.most + error};
  }

  const Case& subject_;
  const Operands& operands_;
  bool complex_ = isComplex(subject_.type.compute);
  DataType arithmetic_ = subject_.type.compute == F16 ? F32 : partTypeOf(subject_.type.compute);
  double lastPlace_ = arithmetic_ == F32 ? 0x1p-23 : 0x1p-52;
  Number alpha_, beta_;
  int64_t depth_;
  double roundoff_ = 0, sumRoundoff_ = 0;
  std::vector<Range> unrounded_;  // one batch of D, if the bias has a gradient
  Expected expected_;
};

}  // namespace

Expected expectedOf(const Case& subject, const Operands& operands, bool shortSums) {
  return Reference(subject, operands, shortSums).compute();
}

}  // namespace gemmtune::test
