// What a log says of one call, still as text. Every format is first read into this.
#pragma once

#include <array>
#include <initializer_list>
#include <optional>
#include <string_view>

namespace gemmtune::logs {

// The fields from M to Format hold numbers.
enum class Field {
  M,
  N,
  K,
  Batch,
  Lda,
  Ldb,
  Ldc,
  Ldd,
  StrideA,
  StrideB,
  StrideC,
  StrideD,
  Count,
  Format,
  Beta,
  BetaImaginary,
  Microseconds,
  Milliseconds,
  Device,
  BatchMode,
  TransA,
  TransB,
  Layout,
  Order,
  Type,
  TypeA,
  TypeB,
  TypeC,
  TypeD,
  Multiply,
  MultiplyA,
  MultiplyB,
  Compute,
  ScaleType,
  MathMode,
  Epilogue,
  Activation,
  Bias,
  BiasType,
  AlphaVector,
  ScaleA,
  ScaleB,
  ScaleC,
  ScaleD,
  UseE,
  TypeE,
  Amax,
  Gradient,
  BiasSource,
  Grouped,
  SwizzleA,
  SwizzleB,
  Function,
};

// Finds a field by its name in any of the formats.
std::optional<Field> fieldNamed(std::string_view name);
// Returns the name of its column in a CSV file.
std::string_view nameOf(Field field);

// Returns whether the name is of an option, key or column of AMD's tools that does not change the
// product.
bool isWithoutEffect(std::string_view name);

// The text that it points into must outlive it.
class Record {
 public:
  // Empty if the log does not say.
  std::string_view operator[](Field field) const { return values_[static_cast<size_t>(field)]; }
  bool has(Field field) const { return !(*this)[field].empty(); }
  std::string_view firstOf(std::initializer_list<Field> fields) const;
  // A switch that is absent is off.
  bool isOn(Field field) const;

  void set(Field field, std::string_view value) { values_[static_cast<size_t>(field)] = value; }
  // Returns whether a field has this name.
  bool setNamed(std::string_view name, std::string_view value);

  // These throw Unreadable. A missing or repeated field shows a line cut short, or two run
  // together.
  void require(std::initializer_list<Field> fields) const;
  void refuseRepeats() const;
  [[noreturn]] void mustBe(Field field, std::string_view valid) const;

  // The bench programs raise a leading dimension that is too small. A library refuses it.
  bool raisesStrides = false;
  // hipBLASLt has rules of its own for the type that operands are multiplied in.
  bool ofHipblasLt = false;

 private:
  std::array<std::string_view, static_cast<size_t>(Field::Function) + 1> values_;
  std::optional<Field> repeated_;
};

}  // namespace gemmtune::logs
