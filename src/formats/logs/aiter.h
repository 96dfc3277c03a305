// AITER's tables of untuned and tuned GEMMs. They describe y = x * transpose(W), row-major, with x
// of M x K and W of N x K.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "formats/logs/record.h"

namespace gemmtune::logs {

// Some of AITER's tables have only the columns M, N and K, and are known by the file's name.
bool isAiterTable(std::span<const std::string> columns, std::string_view file);

std::optional<Field> aiterFieldNamed(std::string_view column);

// Returns whether the column tells only of the tuning.
bool isOfAiterTuner(std::string_view column);

// Turns a row into the column-major call. Throws Unreadable.
void readAsAiter(Record& record, std::string_view file);

}  // namespace gemmtune::logs
