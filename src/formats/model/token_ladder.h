// The counts of tokens at which a weight is tuned, so that a library serves those between them.
#pragma once

#include <cstdint>
#include <vector>

#include "formats/logs/logged_gemm.h"
#include "formats/model/weights.h"

namespace gemmtune::model {

inline constexpr int64_t kMaxTokens = 1 << 20;

struct TokenRange {
  int64_t least = 1;
  int64_t most = 1;
};

// Takes a range such as "1:8192", or one count. Throws InputError.
TokenRange tokenRangeIn(std::string_view text);

// Returns token counts in ascending order, with both ends of the range.
std::vector<int64_t> rungsOf(const Weight& weight, TokenRange range);

// Returns what PyTorch calls at each rung. Without `biasEpilogue`, a bias is copied into D
// beforehand.
std::vector<logs::LoggedGemm> gemmsOf(const Weight& weight, TokenRange range, bool biasEpilogue);

}  // namespace gemmtune::model
