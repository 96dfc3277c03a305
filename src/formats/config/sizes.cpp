// Reads ProblemSizes.
#include <algorithm>
#include <array>
#include <tuple>

#include "base/rounding.h"
#include "formats/config/limits.h"
#include "formats/config/parts.h"
#include "formats/config/tensile_type.h"
#include "gemm/features.h"

namespace gemmtune {
namespace {

using yaml::Entry;
using yaml::Node;

constexpr int64_t kDefault = -1;

// The operands in the order of a size's leading dimensions.
struct Tensor {
  Operand operand;
  Strides Shape::* strides;
  std::string_view ldName;
  std::string_view stridesKey;
};
constexpr std::array kTensors{Tensor{Operand::D, &Shape::d, "ldd", "stridesD"},
                              Tensor{Operand::C, &Shape::c, "ldc", "stridesC"},
                              Tensor{Operand::A, &Shape::a, "lda", "stridesA"},
                              Tensor{Operand::B, &Shape::b, "ldb", "stridesB"}};

// Each in the order of its tensor's memory, which for a GEMM is element, leading dimension, batch.
using AllGivenStrides = std::array<IntList, kTensors.size()>;

int64_t readExtent(const Node& node, std::string_view name, int64_t least) {
  if (yaml::booleanNamed(node.text)) node.mustBe(name, "a number");
  return node.asInteger(name, least, kMaxExtent);
}

[[noreturn]] void failTooManySizes(const yaml::Position& at) {
  at.fail("this takes the config past the limit of {} sizes; split it", kMaxSizes);
}

// An entry is [start], [start, end], [start, step, end] or [start, step, growth, end].
IntList expandRangeEntry(const Node& entry, int64_t least) {
  if (entry.items.empty() || entry.items.size() > 4) {
    entry.mustBe("an entry of a Range",
                 "[size], [start, end], [start, step, end] or [start, "
                 "step, growth, end]");
  }
  IntList numbers;
  for (const Node& item : entry.items)
    numbers.push_back(readExtent(item, "a Range's number", least));
  if (numbers.size() == 1) return numbers;
  int64_t step = numbers[numbers.size() == 2 ? 0 : 1];
  const int64_t growth = numbers.size() == 4 ? numbers[2] : 0;
  if (step < 0 || growth < 0 || (step + growth == 0 && numbers.front() <= numbers.back())) {
    entry.at.fail("the range {} never ends; its step must be above 0", entry.describe());
  }
  IntList values{numbers.front()};
  for (; values.back() + step <= numbers.back(); step += growth) {
    if (values.size() == kMaxSizes) failTooManySizes(entry.at);
    values.push_back(values.back() + step);
  }
  return values;
}

class SizeReader {
 public:
  SizeReader(const Problem& problem, Reading& reading)
      : problem_(problem),
        reading_(reading),
        indices_(problem.type.grouping == Grouping::None ? 3 : 4),
        mostNumbers_(indices_ + kTensors.size()) {}
  // This reads a contraction's sizes, which list no leading dimensions.
  SizeReader(const ProblemHead& head, Reading& reading)
      : problem_(head.problem),
        reading_(reading),
        indices_(head.contraction->indexCount()),
        mostNumbers_(indices_),
        folded_(&head) {}

  void read(const Node& list, Group& group) {
    for (const Node& item : list.asList("ProblemSizes")) {
      if (!item.isMap()) item.mustBe("a size", "`Exact: [...]` or `Range: [...]`");
      for (const Entry& entry : item.entries) readForm(entry);
    }
    std::vector<Shape> sizes = std::move(ranges_);
    sizes.insert(sizes.end(), exacts_.begin(), exacts_.end());
    if (reading_.sortSizes) {
      std::ranges::sort(sizes, {}, [](const Shape& s) {
        return std::tie(s.m, s.n, s.batch, s.k, s.d.ld, s.c.ld, s.a.ld, s.b.ld, s);
      });
    }
    reportRaised(sizes.size());
    if (!firstUnfolded_.empty()) {
      return group.unsupported.push_back(
          fmt::format("a tensor contraction that is no batched GEMM (its strides at {} are uneven)",
                      firstUnfolded_));
    }
    group.sizes = std::move(sizes);
    group.calls = std::move(calls_);
    group.betas = std::move(betas_);
  }

  Shape exact(const Node& list) { return shapeOf(readExact(list), list.at); }

  Shape square(int64_t side, const yaml::Position& at) {
    return shapeOf(indices_ == 3 ? IntList{side, side, side} : IntList{side, side, 1, side}, at);
  }

 private:
  void readForm(const Entry& entry) {
    refuseMisplaced(Scope::Size, entry.key);
    const Node& value = entry.value;
    if (entry.name() == "Exact") {
      exacts_.push_back(value.isMap() ? readExactMap(value) : exact(value));
    } else if (entry.name() == "Range") {
      readRange(value);
    } else if (entry.name() == "MinStride") {
      if (value.items.size() != indices_) {
        value.mustBe("MinStride", fmt::format("a list of {} numbers", indices_));
      }
      reading_.findings.withoutEffect("MinStride");
    } else if (entry.name() == "Conv") {
      entry.key.at.fail("Conv sizes are for convolutions; a GEMM takes Exact or Range");
    } else {
      entry.key.at.failWith(describeUnknown(Scope::Size, entry.key));
    }
  }

  IntList readExact(const Node& list) const {
    if (folded_ != nullptr && list.items.size() != indices_) {
      list.mustBe("an Exact size",
                  fmt::format("a list of {} numbers, one for each index", indices_));
    }
    if (list.items.size() != indices_ && list.items.size() != indices_ + kTensors.size()) {
      const std::string_view sizes = indices_ == 4 ? "M, N, batch, K" : "M, N, K";
      list.mustBe(fmt::format("with Batched: {}, an Exact size", indices_ == 4 ? "True" : "False"),
                  fmt::format("[{0}] or [{0}, ldd, ldc, lda, ldb]", sizes));
    }
    IntList numbers;
    for (const Node& item : list.items) {
      numbers.push_back(numbers.size() < indices_ ? readExtent(item, "a size", 0)
                                                  : readExtent(item, "a leading dimension", -1));
    }
    return numbers;
  }

  Shape readExactMap(const Node& map) {
    for (const Entry& entry : map.entries) {
      if (!originOf(Scope::Exact, entry.name())) {
        refuseMisplaced(Scope::Exact, entry.key);
        entry.key.at.failWith(describeUnknown(Scope::Exact, entry.key));
      }
      if (entry.name().starts_with("pad") && !entry.value.items.empty()) {
        entry.key.at.fail("{} asks for zero padding, which gemmtune does not do", entry.name());
      }
    }
    Section fields(Scope::Exact, pointersTo(map.entries), reading_.findings);
    const Node* sizes = fields.take("sizes");
    if (sizes == nullptr) map.at.fail("an Exact map needs `sizes: [...]`");
    AllGivenStrides given;
    for (size_t t = 0; t < kTensors.size(); ++t) {
      const std::string_view key = kTensors.at(t).stridesKey;
      const Node* list = fields.take(key);
      if (list == nullptr) continue;
      if (folded_ != nullptr) {
        const size_t most = folded_->contraction->indicesOf(kTensors.at(t).operand).size();
        if (list->asList(key).size() > most)
          list->mustBe(key, fmt::format("at most {} strides", most));
      } else if (list->asList(key).size() >= indices_) {
        list->mustBe(key, indices_ == 4 ? "[element, ld, batch]" : "[element, ld]");
      }
      for (const Node& item : list->items) {
        given.at(t).push_back(readExtent(item, "a stride", kDefault));
      }
    }
    const int64_t count = fields.takeInteger("count", 0, 0, INT64_MAX);
    const int64_t beta = fields.takeInteger("beta", kDefault, 0, 2);
    fields.finish();
    const Shape shape = shapeOf(readExact(*sizes), map.at, given);
    if (count > 0) calls_[shape] += static_cast<double>(count);
    if (beta != kDefault) betas_[shape] = static_cast<double>(beta);
    return shape;
  }

  void readRange(const Node& range) {
    if (range.items.empty() || range.items.size() > mostNumbers_) {
      range.mustBe("a Range", fmt::format("a list of 1 to {} entries", mostNumbers_));
    }
    // A position either runs through its values, or copies an earlier one.
    struct Position {
      IntList values;
      size_t copied = 0;
    };
    std::vector<Position> entries(std::max(range.items.size(), indices_));
    uint64_t count = 1;
    for (size_t i = 0; i < range.items.size(); ++i) {
      const Node& item = range.items[i];
      if (item.isList()) {
        entries[i].values = expandRangeEntry(item, i < indices_ ? 0 : kDefault);
        count *= entries[i].values.size();
        if (reading_.sizes + count > kMaxSizes) failTooManySizes(range.at);
        continue;
      }
      entries[i].copied = item.integer().value_or(-1);
      if (entries[i].copied >= i) {
        item.mustBe("an entry of a Range",
                    "a list such as [64], or the position of an earlier "
                    "entry to copy, from 0");
      }
    }
    IntList numbers(entries.size());
    for (uint64_t serial = 0; serial < count; ++serial) {
      uint64_t rest = serial;
      for (size_t i = 0; i < entries.size(); ++i) {
        const IntList& values = entries[i].values;
        numbers[i] = values.empty() ? numbers[entries[i].copied] : values[rest % values.size()];
        rest /= std::max<size_t>(values.size(), 1);
      }
      ranges_.push_back(shapeOf(numbers, range.at));
    }
  }

  void applyFixedStrides(Operand operand, IntList& given) const {
    if (operand != Operand::A && operand != Operand::B) return;
    const TypeDetails& details = problem_.details;
    for (const auto& [index, stride] :
         operand == Operand::A ? details.fixedStridesA : details.fixedStridesB) {
      const std::vector<int> indices = indicesOf(operand, problem_.type);
      if (stride != kDefault)
        given.at(std::ranges::find(indices, index) - indices.begin()) = stride;
    }
  }

  Shape foldedShapeOf(const IntList& sizes, const AllGivenStrides& given) {
    Contraction::TensorStrides strides = folded_->fixedTensorStrides;
    for (size_t t = 0; t < kTensors.size(); ++t) {
      IntList& own = strides.at(static_cast<size_t>(kTensors.at(t).operand));
      own.resize(std::max(own.size(), given.at(t).size()), kDefault);
      for (size_t i = 0; i < given.at(t).size(); ++i) {
        if (own[i] == kDefault) own[i] = given.at(t)[i];
      }
    }
    const auto shape = folded_->contraction->fold(sizes, strides);
    if (shape && std::max({shape->m, shape->n, shape->batch, shape->k}) <= kMaxExtent)
      return *shape;
    if (firstUnfolded_.empty()) firstUnfolded_ = fmt::format("[{}]", fmt::join(sizes, ", "));
    return {};
  }

  // `numbers` holds the sizes and then any of the leading dimensions.
  Shape shapeOf(const IntList& numbers, const yaml::Position& at,
                const AllGivenStrides& given = {}) {
    if (++reading_.sizes > kMaxSizes) failTooManySizes(at);
    const Shape shape =
        folded_ != nullptr ? foldedShapeOf(numbers, given) : gemmShapeOf(numbers, at, given);
    if (reading_.inPlace && shape.c != shape.d) {
      at.fail(
          "CEqualD makes C and D one buffer, so their strides must be equal; here ldc is {} "
          "and ldd is {}",
          shape.c.ld, shape.d.ld);
    }
    return shape;
  }

  Shape gemmShapeOf(const IntList& numbers, const yaml::Position& at, AllGivenStrides given) {
    Shape shape{numbers[0], numbers[1], indices_ == 4 ? numbers[2] : 1, numbers[indices_ - 1]};
    if (problem_.type.isGated() && shape.m % 2 != 0) {
      ++shape.m;
      reading_.findings.notice(at, "a gate needs an even M, so an odd one is raised by 1");
    }
    bool raised = false;
    for (size_t t = 0; t < kTensors.size(); ++t) {
      const Tensor& tensor = kTensors.at(t);
      IntList& own = given.at(t);
      own.resize(3, kDefault);
      applyFixedStrides(tensor.operand, own);
      const auto [element, ld, batch] = std::tie(own[0], own[1], own[2]);
      const MatrixLayout layout = layoutOf(tensor.operand, problem_.type, shape);
      Strides& strides = shape.*tensor.strides;
      strides.element = element == kDefault ? 1 : element;
      const int64_t listed = indices_ + t < numbers.size() ? numbers[indices_ + t] : kDefault;
      const int64_t least = saturatedProduct(layout.rows, strides.element);
      strides.ld = ld == kDefault ? std::max(listed, least) : ld;
      if (ld == kDefault && tensor.operand == Operand::A && isPacked(problem_.type.a.stored) &&
          listed > least && listed % kPackedDepth != 0) {
        strides.ld = roundUp(listed, kPackedDepth);
        reading_.findings.notice(
            at, fmt::format("a packed weight's lda is raised to a multiple of {}", kPackedDepth));
      }
      strides.batch = batch == kDefault ? saturatedProduct(strides.ld, layout.columns) : batch;
      if (layout.isDivided) strides.batch = 0;
      // 0 and -1 are the usual ways to ask for the least.
      if (ld != kDefault || listed <= 0 || listed >= least) continue;
      raised = true;
      if (firstRaise_.empty()) {
        firstRaise_ = fmt::format("{} {} is too small for {} and is raised to {}", tensor.ldName,
                                  listed, describe(shape), least);
        firstRaiseAt_ = at;
      }
    }
    raisedSizes_ += raised ? 1 : 0;
    if (const auto clash = whyShapeClashes(problem_.type, shape)) at.fail("{}", *clash);
    return shape;
  }

  void reportRaised(size_t sizes) {
    if (raisedSizes_ == 0) return;
    if (raisedSizes_ > 1) {
      firstRaise_ += fmt::format("; {} of the group's {} sizes have a leading dimension raised",
                                 raisedSizes_, sizes);
    }
    reading_.findings.notice(firstRaiseAt_, firstRaise_);
  }

  const Problem& problem_;
  Reading& reading_;
  size_t indices_;  // a GEMM's are M, N and K, and the batch if there is one
  size_t mostNumbers_;
  const ProblemHead* folded_ = nullptr;  // null for a GEMM
  std::string firstUnfolded_;
  std::vector<Shape> ranges_, exacts_;
  std::map<Shape, double> calls_, betas_;
  size_t raisedSizes_ = 0;
  std::string firstRaise_;
  yaml::Position firstRaiseAt_;
};

}  // namespace

void readSizes(const Node& list, const Problem& problem, Group& group, Reading& reading) {
  SizeReader(problem, reading).read(list, group);
}

void readContractionSizes(const Node& list, const ProblemHead& head, Group& group,
                          Reading& reading) {
  SizeReader(head, reading).read(list, group);
}

Shape readExactSize(const Node& list, const Problem& problem, Reading& reading) {
  return SizeReader(problem, reading).exact(list);
}

std::vector<Shape> defaultSizes(const yaml::Position& at, const Problem& problem,
                                Reading& reading) {
  SizeReader reader(problem, reading);
  std::vector<Shape> sizes;
  for (const int64_t side : {64, 128, 256, 448}) sizes.push_back(reader.square(side, at));
  return sizes;
}

}  // namespace gemmtune
