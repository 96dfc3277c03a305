#include "formats/config/contraction.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "formats/config/limits.h"

namespace gemmtune {
namespace {

using Indices = Contraction::Indices;

bool hasIndex(const Indices& indices, int index) { return std::ranges::count(indices, index) > 0; }

std::string lettersOfIndices(const Indices& indices) {
  std::string letters;
  for (const int index : indices) letters += static_cast<char>('i' + index);
  return letters;
}

// Returns the first index of C that only `own` has, and those that follow it both in C and in
// `own`.
Indices freeIndicesOf(const Indices& own, const Indices& other, const Indices& c) {
  const auto isFree = [&](int index) {
    return hasIndex(c, index) && hasIndex(own, index) && !hasIndex(other, index);
  };
  const auto first = std::ranges::find_if(c, isFree);
  if (first == c.end()) return {};
  Indices run;
  for (auto index = std::ranges::find(own, *first);
       index != own.end() && isFree(*index) && *index == *first + std::ssize(run); ++index) {
    run.push_back(*index);
  }
  return run;
}

// Returns a stride for each index. It is 0 along an index that the tensor lacks.
IntList stridesByIndex(const Indices& indices, const IntList& given, const IntList& sizes) {
  IntList strides(sizes.size());
  int64_t packed = 1;
  for (size_t position = 0; position < indices.size(); ++position) {
    const int index = indices[position];
    strides[index] = position < given.size() && given[position] != -1 ? given[position] : packed;
    packed = saturatedProduct(strides[index], sizes[index]);
  }
  return strides;
}

int64_t lengthOfSide(const Indices& side, const IntList& sizes) {
  int64_t length = 1;
  for (const int index : side) length = saturatedProduct(length, sizes[index]);
  return length;
}

// Returns the one stride by which the side's indices walk a tensor. `usual` is for a side without
// any.
std::optional<int64_t> strideOfSide(const Indices& side, const IntList& strides,
                                    const IntList& sizes, int64_t usual) {
  if (side.empty()) return usual;
  const auto moving = std::ranges::find_if(side, [&](int index) { return sizes[index] > 1; });
  const int64_t stride = strides[moving != side.end() ? *moving : side.front()];
  int64_t next = stride;
  for (const int index : side) {
    if (sizes[index] <= 1) continue;
    if (strides[index] != next) return std::nullopt;
    next = saturatedProduct(next, sizes[index]);
  }
  return stride;
}

}  // namespace

Contraction::Contraction(int indicesOfC, Indices a, Indices b)
    : a_(std::move(a)), b_(std::move(b)), c_(indicesOfC) {
  std::iota(c_.begin(), c_.end(), 0);
  m_ = freeIndicesOf(a_, b_, c_);
  n_ = freeIndicesOf(b_, a_, c_);
  // An operand that lacks a batch index is shared along it.
  std::ranges::copy_if(c_, std::back_inserter(batch_),
                       [&](int index) { return !hasIndex(m_, index) && !hasIndex(n_, index); });
  std::ranges::copy_if(a_, std::back_inserter(k_), [&](int index) { return index >= indicesOfC; });
}

size_t Contraction::indexCount() const { return c_.size() + k_.size(); }

const Indices& Contraction::indicesOf(Operand operand) const {
  return operand == Operand::A ? a_ : operand == Operand::B ? b_ : c_;
}

std::optional<std::string> Contraction::whyNotGemm() const {
  for (const Indices* indices : {&a_, &b_}) {
    if (std::set(indices->begin(), indices->end()).size() != indices->size()) {
      return "a tensor has an index twice";
    }
  }
  const int count = static_cast<int>(indexCount());
  const auto isBeyond = [&](int index) { return index >= count; };
  if (k_.empty() || std::ranges::any_of(a_, isBeyond) || std::ranges::any_of(b_, isBeyond) ||
      !std::ranges::all_of(k_, [&](int index) { return hasIndex(b_, index); })) {
    return "A and B must both have each summed index, numbered from NumIndicesC on";
  }
  if (!hasIndex(m_, 0)) return "C's first index must be one that only A has";
  return std::nullopt;
}

std::string Contraction::name() const {
  return fmt::format("C{}_A{}_B{}", lettersOfIndices(c_), lettersOfIndices(a_),
                     lettersOfIndices(b_));
}

std::string Contraction::describeFolding() const {
  std::vector<std::string> parts;
  for (const auto& [side, indices] :
       {std::pair{"M", &m_}, {"N", &n_}, {"batch", &batch_}, {"K", &k_}}) {
    if (indices->empty()) continue;
    parts.push_back(fmt::format("{} = {}", side, fmt::join(lettersOfIndices(*indices), " x ")));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

bool Contraction::startsWith(Operand operand, const Indices& side, const Indices& otherSide) const {
  const auto isOfEither = [&](int one) { return hasIndex(side, one) || hasIndex(otherSide, one); };
  return hasIndex(side, *std::ranges::find_if(indicesOf(operand), isOfEither));
}

void Contraction::describeGemm(ProblemType& type) const {
  type.a.transposed = startsWith(Operand::A, k_, m_);
  type.b.transposed = startsWith(Operand::B, n_, k_);
  type.grouping = batch_.empty() ? Grouping::None : Grouping::StridedBatch;
}

std::optional<Shape> Contraction::fold(const IntList& sizes, const TensorStrides& strides) const {
  Shape shape{lengthOfSide(m_, sizes), lengthOfSide(n_, sizes), lengthOfSide(batch_, sizes),
              lengthOfSide(k_, sizes)};
  const auto foldTensor = [&](Operand operand, const Indices* rows, const Indices* columns,
                              Strides& folded) {
    if (operand != Operand::C && operand != Operand::D && startsWith(operand, *columns, *rows)) {
      std::swap(rows, columns);
    }
    const IntList byIndex =
        stridesByIndex(indicesOf(operand), strides.at(static_cast<size_t>(operand)), sizes);
    const auto element = strideOfSide(*rows, byIndex, sizes, 1);
    if (!element) return false;
    const auto ld = strideOfSide(*columns, byIndex, sizes,
                                 saturatedProduct(*element, lengthOfSide(*rows, sizes)));
    if (!ld) return false;
    const auto batch =
        strideOfSide(batch_, byIndex, sizes, saturatedProduct(*ld, lengthOfSide(*columns, sizes)));
    folded = {*element, *ld, batch.value_or(0)};
    return batch.has_value();
  };
  const bool folds =
      foldTensor(Operand::A, &m_, &k_, shape.a) && foldTensor(Operand::B, &k_, &n_, shape.b) &&
      foldTensor(Operand::C, &m_, &n_, shape.c) && foldTensor(Operand::D, &m_, &n_, shape.d);
  return folds ? std::optional(shape) : std::nullopt;
}

}  // namespace gemmtune
