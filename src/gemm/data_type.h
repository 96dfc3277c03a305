// The data types, and the one table of what is known about each.
#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string_view>

namespace gemmtune {

// These follow the order of the C API's gemmtune_type, so new ones go at the end.
enum class DataType : uint8_t {
  F32,
  F64,
  ComplexF32,
  ComplexF64,
  F16,
  BF16,
  TF32,  // fp32 in memory, multiplied with 10 mantissa bits
  I8,
  I8x4,  // four int8 along K, counted as one element
  I32,
  I64,
  F8,   // OCP E4M3
  BF8,  // OCP E5M2
  F8Fnuz,
  BF8Fnuz,
  TF32x3,  // fp32 in memory, multiplied as three TF32 products
  I4,      // an unsigned code of a packed weight
  F4,      // OCP E2M1, of a packed weight
  E8,      // OCP E8M0: a power of two, as a scale
};

// A list that is held in place, with room for each type once.
class DataTypeList {
 public:
  static constexpr size_t kCapacity = 23;

  DataTypeList() = default;
  DataTypeList(std::initializer_list<DataType> types) {
    for (const DataType type : types) add(type);
  }

  void add(DataType type) {
    types_.at(size_) = type;
    ++size_;
  }
  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  DataType at(size_t position) const;
  const DataType* begin() const { return types_.data(); }
  const DataType* end() const { return begin() + size_; }

  bool operator==(const DataTypeList&) const = default;

 private:
  std::array<DataType, kCapacity> types_{};
  uint8_t size_ = 0;
};

// How one real number is held in memory.
struct NumberEncoding {
  enum class Kind {
    Integer,
    Ieee,
    NanAtTop,        // no infinities, and only the largest magnitude is NaN
    NanAtMinusZero,  // no infinities
    Finite,          // no infinities or NaNs
    Unsigned,        // an integer
    Exponent,        // no sign, mantissa or zero, and the top code is NaN
  };

  Kind kind;
  int bits;
  double largest;
  int mantissaBits = 0;
  int exponentBias = 0;
};

struct DataTypeTraits {
  DataType type;
  std::string_view name;  // in messages and in our own files
  NumberEncoding encoding;
  int parts = 1;                    // numbers in an element
  std::optional<DataType> storage;  // if the type is only a way of multiplying another
  std::string_view inKernels;       // its C++ type in kernels' source
  std::string_view letters;         // before "gemm", in the names of make targets
  std::string_view spaces;          // the type whose search spaces in solutions/ it uses
  std::optional<int> vendorNumber;  // its cudaDataType and hipDataType, which agree
  std::string_view aliases;         // what vendors' logs and PyTorch call it, separated by spaces
};

// The rows are in the order of DataType.
std::span<const DataTypeTraits> dataTypes();
const DataTypeTraits& traitsOf(DataType type);

int bitsOf(DataType type);
int bytesOf(DataType type);
bool isInteger(DataType type);
bool isComplex(DataType type);
bool isEightBitFloat(DataType type);
// Returns whether the type exists only in the layout of packed weights. bytesOf() is 0 for these.
inline bool isPacked(DataType type) { return type == DataType::I4 || type == DataType::F4; }

// Returns fp32 for TF32 and its like, which are ways of multiplying fp32, and otherwise the type
// itself.
DataType storageOf(DataType type);

// Returns the cudaDataType or hipDataType of its storage, if there is one.
std::optional<int> vendorNumberOf(DataType type);

// Returns the name in messages and in our own files, such as "fp32".
std::string_view nameOf(DataType type);
DataType dataTypeNamed(std::string_view name);

}  // namespace gemmtune
