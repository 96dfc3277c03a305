#include "gemm/data_type.h"

#include <gemmtune/gemmtune.h>

#include <algorithm>
#include <cfloat>
#include <cstdint>

#include "base/error.h"

namespace gemmtune {
namespace {

using enum DataType;
using enum NumberEncoding::Kind;

constexpr NumberEncoding kFp32{Ieee, 32, FLT_MAX, 23, 127};
constexpr NumberEncoding kFp64{Ieee, 64, DBL_MAX, 52, 1023};
constexpr NumberEncoding kInt8{Integer, 8, INT8_MAX};

// The C API's numbers are converted by an offset, so each row checks its own.
template <DataType Type, gemmtune_type Number>
constexpr DataType inApi() {
  static_assert(static_cast<int>(Type) == Number - GEMMTUNE_F32,
                "a data type must have the same place in DataType and in gemmtune.h");
  return Type;
}

// clang-format off
constexpr DataTypeTraits kDataTypes[] = {
    {.type = inApi<F32, GEMMTUNE_F32>(), .name = "fp32", .encoding = kFp32,
     .inKernels = "float", .letters = "s", .spaces = "sgemm", .vendorNumber = 0,
     .aliases = "s f32 f32_r R_32F float float32 single"},
    {.type = inApi<F64, GEMMTUNE_F64>(), .name = "fp64", .encoding = kFp64,
     .inKernels = "double", .letters = "d", .spaces = "dgemm", .vendorNumber = 1,
     .aliases = "d f64 f64_r R_64F double float64"},
    {.type = inApi<ComplexF32, GEMMTUNE_COMPLEX_F32>(), .name = "complex fp32",
     .encoding = kFp32, .parts = 2,
     .inKernels = "Complex<float>", .letters = "c", .spaces = "cgemm", .vendorNumber = 4,
     .aliases = "c f32_c C_32F complex64 c10::complex<float>"},
    {.type = inApi<ComplexF64, GEMMTUNE_COMPLEX_F64>(), .name = "complex fp64",
     .encoding = kFp64, .parts = 2,
     .inKernels = "Complex<double>", .letters = "z", .spaces = "cgemm", .vendorNumber = 5,
     .aliases = "z f64_c C_64F complex128 c10::complex<double>"},
    {.type = inApi<F16, GEMMTUNE_F16>(), .name = "fp16", .encoding = {Ieee, 16, 65504, 10, 15},
     .inKernels = "Half", .letters = "h", .spaces = "hgemm", .vendorNumber = 2,
     .aliases = "h f16 f16_r R_16F half float16"},
    {.type = inApi<BF16, GEMMTUNE_BF16>(), .name = "bf16",
     .encoding = {Ieee, 16, 0x1.FEp127, 7, 127},
     .inKernels = "BFloat16", .letters = "b", .spaces = "hgemm", .vendorNumber = 14,
     .aliases = "b bf16_r R_16BF bfloat16"},
    {.type = inApi<TF32, GEMMTUNE_TF32>(), .name = "tf32", .encoding = kFp32, .storage = F32,
     .inKernels = "Tf32", .letters = "x", .spaces = "xgemm",
     .aliases = "x xf32 xf32_r"},
    {.type = inApi<I8, GEMMTUNE_I8>(), .name = "int8", .encoding = kInt8,
     .inKernels = "Int8", .letters = "i", .spaces = "igemm", .vendorNumber = 3,
     .aliases = "i8 i8_r R_8I s8"},
    {.type = inApi<I8x4, GEMMTUNE_I8X4>(), .name = "int8x4", .encoding = kInt8, .parts = 4,
     .inKernels = "Int8x4", .letters = "i4", .spaces = "sgemm",
     .aliases = "4xi8"},
    {.type = inApi<I32, GEMMTUNE_I32>(), .name = "int32", .encoding = {Integer, 32, INT32_MAX},
     .inKernels = "int", .spaces = "sgemm", .vendorNumber = 10,
     .aliases = "i i32 i32_r R_32I s32"},
    {.type = inApi<I64, GEMMTUNE_I64>(), .name = "int64", .encoding = {Integer, 64, 0x1p63},
     .inKernels = "long long", .spaces = "sgemm"},
    {.type = inApi<F8, GEMMTUNE_F8>(), .name = "fp8", .encoding = {NanAtTop, 8, 448, 3, 7},
     .inKernels = "Float8", .letters = "f8", .spaces = "f8gemm", .vendorNumber = 28,
     .aliases = "f8 f8_r e4m3 R_8F_E4M3 Float8_e4m3fn f8_e4m3"},
    {.type = inApi<BF8, GEMMTUNE_BF8>(), .name = "bf8", .encoding = {Ieee, 8, 57344, 2, 15},
     .inKernels = "BFloat8", .letters = "b8", .spaces = "f8gemm", .vendorNumber = 29,
     .aliases = "b8 bf8_r e5m2 R_8F_E5M2 Float8_e5m2 f8_e5m2"},
    {.type = inApi<F8Fnuz, GEMMTUNE_F8_FNUZ>(), .name = "fp8 fnuz",
     .encoding = {NanAtMinusZero, 8, 240, 3, 8},
     .inKernels = "Float8Fnuz", .letters = "f8n", .spaces = "f8gemm", .vendorNumber = 1000,
     .aliases = "f8n f8_fnuz_r Float8_e4m3fnuz R_8F_E4M3_FNUZ"},
    {.type = inApi<BF8Fnuz, GEMMTUNE_BF8_FNUZ>(), .name = "bf8 fnuz",
     .encoding = {NanAtMinusZero, 8, 57344, 2, 16},
     .inKernels = "BFloat8Fnuz", .letters = "b8n", .spaces = "f8gemm", .vendorNumber = 1001,
     .aliases = "b8n bf8_fnuz_r Float8_e5m2fnuz R_8F_E5M2_FNUZ"},
    {.type = inApi<TF32x3, GEMMTUNE_TF32X3>(), .name = "tf32x3", .encoding = kFp32, .storage = F32,
     .letters = "s3", .spaces = "s3gemm",
     .aliases = "s3"},
    {.type = inApi<I4, GEMMTUNE_I4>(), .name = "int4",
     .encoding = {Unsigned, 4, 15}, .inKernels = "Int4",
     .aliases = "int4"},
    {.type = inApi<F4, GEMMTUNE_F4>(), .name = "fp4",
     .encoding = {Finite, 4, 6, 1, 1}, .inKernels = "Float4",
     .aliases = "fp4"},
    {.type = inApi<E8, GEMMTUNE_E8>(), .name = "e8m0", .encoding = {Exponent, 8, 0x1p127, 0, 127},
     .inKernels = "PowerOfTwo"},
};
// clang-format on

static_assert(std::ranges::all_of(kDataTypes, [](const DataTypeTraits& row) {
  return &row == kDataTypes + static_cast<size_t>(row.type);
}));

static_assert(std::size(kDataTypes) <= DataTypeList::kCapacity);

}  // namespace

DataType DataTypeList::at(size_t position) const {
  if (position >= size_) throw Error("a list of {} types has none at {}", size(), position);
  return types_[position];
}

std::span<const DataTypeTraits> dataTypes() { return kDataTypes; }

const DataTypeTraits& traitsOf(DataType type) { return kDataTypes[static_cast<size_t>(type)]; }

int bitsOf(DataType type) { return traitsOf(type).encoding.bits * traitsOf(type).parts; }

int bytesOf(DataType type) { return bitsOf(type) / 8; }

bool isInteger(DataType type) { return traitsOf(type).encoding.kind == Integer; }

bool isComplex(DataType type) { return traitsOf(type).parts == 2; }

bool isEightBitFloat(DataType type) { return bitsOf(type) == 8 && !isInteger(type) && type != E8; }

DataType storageOf(DataType type) { return traitsOf(type).storage.value_or(type); }

std::optional<int> vendorNumberOf(DataType type) { return traitsOf(storageOf(type)).vendorNumber; }

std::string_view nameOf(DataType type) { return traitsOf(type).name; }

DataType dataTypeNamed(std::string_view name) {
  const auto* row = std::ranges::find(kDataTypes, name, &DataTypeTraits::name);
  if (row == std::end(kDataTypes)) throw Error("unknown data type '{}'", name);
  return row->type;
}

}  // namespace gemmtune
