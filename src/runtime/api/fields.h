// Reading the fields of a program's structs. Whatever is invalid throws Refusal.
#pragma once

#include <gemmtune/gemmtune.h>

#include <algorithm>
#include <utility>

#include "gemm/shape.h"
#include "runtime/api/refusal.h"

namespace gemmtune {

template <typename... Arguments>
[[noreturn, gnu::noinline]] void invalid(fmt::format_string<Arguments...> format,
                                         Arguments&&... arguments) {
  throw Refusal(GEMMTUNE_INVALID_ARGUMENT, format, std::forward<Arguments>(arguments)...);
}

inline int64_t within(int64_t value, int64_t least, int64_t most, const char* field) {
  if (value < least || value > most) {
    invalid("{} is {}; valid are {} to {}", field, value, least, most);
  }
  return value;
}

inline bool isSet(int64_t value, const char* field) { return within(value, 0, 1, field) != 0; }

inline DataType typeIn(gemmtune_type type, gemmtune_type otherwise, const char* field) {
  if (type == GEMMTUNE_DEFAULT_TYPE) type = otherwise;
  return static_cast<DataType>(within(type, GEMMTUNE_F32, std::ssize(dataTypes()), field) -
                               GEMMTUNE_F32);
}

// `rows` and `columns` are as stored, column-major.
inline Strides stridesOf(const gemmtune_matrix& matrix, int64_t rows, int64_t columns,
                         bool strided) {
  if (rows == 0 || columns == 0) return {1, rows, 0};
  Strides strides{matrix.element_stride == 0 ? 1 : matrix.element_stride, matrix.ld,
                  matrix.batch_stride};
  if (columns == 1) strides.ld = std::max(strides.ld, rows);
  if (!strided && __builtin_mul_overflow(strides.ld, columns, &strides.batch)) strides.batch = 0;
  return strides;
}

}  // namespace gemmtune
