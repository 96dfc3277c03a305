#include "support/trial.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <optional>
#include <random>

#include "simulator/simulator.h"
#include "support/reserved_pages.h"

namespace gemmtune::test {
namespace {

constexpr uint32_t kPoisonBits = 0xFFFFFFFF;
constexpr float kPoison = std::bit_cast<float>(kPoisonBits);
constexpr int64_t kFloatBytes = sizeof(float);
constexpr int64_t kMarginElements = 64;  // keeps an allocation's 256-byte alignment
constexpr int64_t kLongestFilledGap = 1024;

// An operand on the device, with a copy on the host of the parts of it that are in use.
class Matrix {
 public:
  Matrix(const Platform& platform, const MatrixLayout& layout, int64_t shift, Fit fit)
      : device_(platform.device()), layout_(layout) {
    const int64_t margin = fit == Fit::Margins ? kMarginElements : 0;
    origin_ = margin + shift;
    int64_t length = origin_ + static_cast<int64_t>(layout.spanBytes()) / kFloatBytes;
    if (margin > 0) length = roundUp(length + margin, margin);
    findWindows(length);
    if (platform.usesHostMemory()) {
      const auto pages = std::make_shared<ReservedPages>(length * kFloatBytes);
      for (const Window& window : windows_) pages->open(window.first * kFloatBytes, window.bytes());
      memory_ = Memory(pages, pages->data());
    } else if (length > 0) {
      memory_ = device_.allocate(length * kFloatBytes);
    }
  }

  float* address() const { return reinterpret_cast<float*>(memory_.get()) + origin_; }

  float& at(int64_t row, int64_t column, int64_t batch) {
    const int64_t offset = offsetOf(row, column, batch);
    Window& window = windows_.size() == 1
                         ? windows_[0]
                         : std::ranges::upper_bound(windows_, offset, {}, &Window::first)[-1];
    return window.values[offset - window.first];
  }

  template <typename Visit>
  void forEach(Visit visit) {
    for (int64_t batch = 0; batch < layout_.batches; ++batch) {
      for (int64_t column = 0; column < layout_.columns; ++column) {
        for (int64_t row = 0; row < layout_.rows; ++row) visit(row, column, batch);
      }
    }
  }

  void upload() {
    for (const Window& window : windows_) {
      device_.write(memory_.get() + window.first * kFloatBytes, window.values.data(),
                    window.bytes());
    }
  }

  void download() {
    for (Window& window : windows_) {
      device_.read(window.values.data(), memory_.get() + window.first * kFloatBytes,
                   window.bytes());
    }
  }

  // Spoils the host's copy.
  bool isPoisonBetweenElements() {
    forEach([&](int64_t row, int64_t column, int64_t batch) { at(row, column, batch) = kPoison; });
    return std::ranges::all_of(windows_, [](const Window& window) {
      return std::ranges::all_of(
          window.values, [](float value) { return std::bit_cast<uint32_t>(value) == kPoisonBits; });
    });
  }

 private:
  struct Window {
    int64_t first;
    std::vector<float> values;

    int64_t bytes() const { return std::ssize(values) * kFloatBytes; }
  };

  int64_t offsetOf(int64_t row, int64_t column, int64_t batch) const {
    const Strides& strides = layout_.strides;
    return origin_ + row * strides.element + column * strides.ld + batch * strides.batch;
  }

  // The columns with what lies near them.
  void findWindows(int64_t length) {
    if (length == 0) return;
    std::vector<int64_t> starts{0};
    for (int64_t batch = 0; batch < layout_.batches; ++batch) {
      for (int64_t column = 0; column < layout_.columns; ++column) {
        starts.push_back(std::min(offsetOf(0, column, batch), length - 1));
      }
    }
    std::ranges::sort(starts);
    const int64_t reach = layout_.rows * layout_.strides.element + kLongestFilledGap;
    int64_t end = -1;
    for (const int64_t start : starts) {
      if (windows_.empty() || start - kMarginElements > end) {
        windows_.push_back({std::max<int64_t>(start - kMarginElements, 0)});
      }
      end = std::min(start + reach, length);
      windows_.back().values.resize(end - windows_.back().first, kPoison);
    }
  }

  Device& device_;
  MatrixLayout layout_;
  int64_t origin_ = 0;
  std::vector<Window> windows_;
  Memory memory_;
};

struct Expected {
  double value, tolerance;
};

// In the order of Matrix::forEach.
std::vector<Expected> expectedOf(const Case& subject, Matrix& a, Matrix& b, Matrix& c) {
  const Shape& shape = subject.shape;
  const Inputs& inputs = subject.inputs;
  const int64_t depth = inputs.alpha == 0 ? 0 : shape.k;
  // The bound for a sum in any order, with a few roundings more for the scalars and the splits.
  const double roundoff =
      inputs.a.fill == Fill::Integers ? 0 : static_cast<double>(depth + 4) * 0x1p-24;
  std::vector<Expected> expected;
  std::vector<double> rowsOfA(shape.m * depth);
  std::vector<double> columnOfB(depth);
  for (int64_t batch = 0; batch < shape.batch; ++batch) {
    for (int64_t i = 0; i < shape.m; ++i) {
      for (int64_t k = 0; k < depth; ++k) {
        rowsOfA[i * depth + k] = subject.type.transposeA ? a.at(k, i, batch) : a.at(i, k, batch);
      }
    }
    for (int64_t j = 0; j < shape.n; ++j) {
      for (int64_t k = 0; k < depth; ++k) {
        columnOfB[k] = subject.type.transposeB ? b.at(j, k, batch) : b.at(k, j, batch);
      }
      for (int64_t i = 0; i < shape.m; ++i) {
        double sum = 0;
        double magnitudes = 0;
        for (int64_t k = 0; k < depth; ++k) {
          const double term = rowsOfA[i * depth + k] * columnOfB[k];
          sum += term;
          magnitudes += std::abs(term);
        }
        const double old = inputs.beta == 0 ? 0 : inputs.beta * c.at(i, j, batch);
        expected.push_back({inputs.alpha * sum + old,
                            roundoff * (std::abs(inputs.alpha) * magnitudes + std::abs(old))});
      }
    }
  }
  return expected;
}

std::string firstDifference(Matrix& d, const std::vector<Expected>& expected) {
  std::string difference;
  auto next = expected.begin();
  d.forEach([&](int64_t row, int64_t column, int64_t batch) {
    const auto [value, tolerance] = *next++;
    const double found = d.at(row, column, batch);
    if (std::abs(found - value) <= tolerance || !difference.empty()) return;
    difference =
        fmt::format("D[{}, {}] of batch {} is {}, not {}", row, column, batch, found, value);
  });
  return difference;
}

}  // namespace

std::string faultIn(const Platform& platform, const Gemm& gemm, const Case& subject, Fit fit) {
  const Inputs& inputs = subject.inputs;
  std::mt19937 bits(inputs.seed);
  const auto make = [&](Operand operand, bool filled) {
    Matrix matrix(platform, layoutOf(operand, subject.type, subject.shape),
                  inputs.offsets[static_cast<size_t>(operand)], fit);
    matrix.forEach([&](int64_t row, int64_t column, int64_t batch) {
      if (!filled) return;
      matrix.at(row, column, batch) =
          inputs.a.fill == Fill::Integers
              ? static_cast<float>(bits() % 9) - 4
              : static_cast<float>(static_cast<int32_t>(bits())) * 0x1p-31F;
    });
    matrix.upload();
    return matrix;
  };
  Matrix a = make(Operand::A, true);
  Matrix b = make(Operand::B, true);
  Matrix d = make(Operand::D, inputs.inPlace && inputs.beta != 0);
  std::optional<Matrix> ownC;
  Matrix& c = inputs.inPlace ? d : ownC.emplace(make(Operand::C, inputs.beta != 0));
  const std::vector<Expected> expected = expectedOf(subject, a, b, c);

  // Host memory is placed by its end, and a workspace must start on 256 bytes.
  const int64_t workspaceBytes = gemm.workspaceBytes({subject.shape});
  const bool endsExactly = !platform.usesHostMemory() || workspaceBytes % 256 == 0;
  Matrix workspace(platform, {workspaceBytes / kFloatBytes, 1, 1, {}, kFloatBytes}, 0,
                   endsExactly ? fit : Fit::Margins);
  workspace.upload();

  Call call{.shape = subject.shape,
            .a = inputs.alpha == 0 ? nullptr : a.address(),
            .b = inputs.alpha == 0 ? nullptr : b.address(),
            .c = c.address(),
            .d = d.address(),
            .alpha = inputs.alpha,
            .beta = inputs.beta,
            .workspace = workspaceBytes == 0 ? nullptr : workspace.address(),
            .workspaceBytes = workspaceBytes,
            .stream = platform.device().stream()};
  if (inputs.inPlace) call.shape.c = call.shape.d;
  gemm.run(call);
  d.download();
  workspace.download();

  if (std::string fault = takeSimulatorFault(); !fault.empty()) return fault;
  if (std::string difference = firstDifference(d, expected); !difference.empty()) return difference;
  if (!d.isPoisonBetweenElements()) return "it wrote outside the elements of D";
  if (!workspace.isPoisonBetweenElements()) return "it wrote outside its workspace";
  return "";
}

std::string textOf(const Case& subject) {
  const Shape& shape = subject.shape;
  const Inputs& inputs = subject.inputs;
  std::string text =
      fmt::format("{}{} {}, alpha {}, beta {}{}, shifts {}, strides of A B C D",
                  subject.type.transposeA ? 'T' : 'N', subject.type.transposeB ? 'T' : 'N',
                  describe(shape), inputs.alpha, inputs.beta, inputs.inPlace ? ", in place" : "",
                  fmt::join(inputs.offsets, " "));
  for (const Strides& strides : {shape.a, shape.b, shape.c, shape.d}) {
    text += fmt::format(" {}/{}/{}", strides.element, strides.ld, strides.batch);
  }
  return text;
}

}  // namespace gemmtune::test
