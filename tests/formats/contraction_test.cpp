#include "formats/config/contraction.h"

#include <algorithm>
#include <numeric>
#include <random>

#include "formats/configs.h"
#include "support/catch.h"

namespace gemmtune::test {
namespace {

// For each product of two elements, their offsets in A and B and that of its sum in D.
using Products = std::vector<std::array<int64_t, 3>>;

Products productsOfTensors(const Contraction& contraction, const IntList& sizes,
                           const Contraction::TensorStrides& strides) {
  const int64_t count = std::reduce(sizes.begin(), sizes.end(), int64_t{1}, std::multiplies());
  Products products;
  for (int64_t serial = 0; serial < count; ++serial) {
    IntList at;
    for (int64_t rest = serial; const int64_t size : sizes) {
      at.push_back(rest % size);
      rest /= size;
    }
    const auto offsetIn = [&](Operand operand) {
      int64_t offset = 0;
      for (size_t position = 0; const int index : contraction.indicesOf(operand)) {
        offset += at[index] * strides.at(static_cast<size_t>(operand))[position++];
      }
      return offset;
    };
    products.push_back({offsetIn(Operand::A), offsetIn(Operand::B), offsetIn(Operand::D)});
  }
  std::ranges::sort(products);
  return products;
}

Products productsOfGemm(const ProblemType& type, const Shape& shape) {
  Products products;
  for (int64_t serial = 0; serial < shape.m * shape.n * shape.k * shape.batch; ++serial) {
    const int64_t m = serial % shape.m;
    const int64_t n = serial / shape.m % shape.n;
    const int64_t k = serial / shape.m / shape.n % shape.k;
    const int64_t batch = serial / shape.m / shape.n / shape.k;
    const auto offset = [&](const Strides& strides, int64_t row, int64_t column, bool transposed) {
      if (transposed) std::swap(row, column);
      return row * strides.element + column * strides.ld + batch * strides.batch;
    };
    products.push_back({offset(shape.a, m, k, type.a.transposed),
                        offset(shape.b, k, n, type.b.transposed), offset(shape.d, m, n, false)});
  }
  std::ranges::sort(products);
  return products;
}

Group contractionGroupOf(const std::string& keys, const std::string& sizes) {
  return groupOf(
      {.type = "OperationType: TensorContraction, DataType: s, " + keys, .sizes = sizes});
}

}  // namespace

TEST_CASE("a contraction that folds multiplies the very elements that its GEMM does") {
  std::mt19937 engine(1);
  int folded = 0;
  int joined = 0;
  for (int draw = 0; draw < 1500; ++draw) {
    const int indicesOfC = 1 + static_cast<int>(engine() % 4);
    const int count = indicesOfC + 1 + static_cast<int>(engine() % 2);
    Contraction::Indices a, b;
    IntList sizes;
    for (int index = 0; index < count; ++index) {
      const auto owners = index == 0 ? 1 : index >= indicesOfC ? 3 : 1 + engine() % 3;
      if ((owners & 1) != 0) a.push_back(index);
      if ((owners & 2) != 0) b.push_back(index);
      sizes.push_back(1 + static_cast<int64_t>(engine() % 3));
    }
    for (Contraction::Indices* indices : {&a, &b}) {
      if (engine() % 2 == 0) std::ranges::shuffle(*indices, engine);
    }
    const Contraction contraction(indicesOfC, a, b);
    REQUIRE_FALSE(contraction.whyNotGemm());
    Contraction::TensorStrides strides;
    for (const Operand operand : {Operand::A, Operand::B, Operand::C, Operand::D}) {
      for (int64_t stride = 1; const int index : contraction.indicesOf(operand)) {
        stride += engine() % 8 == 0 ? 1 : 0;
        strides.at(static_cast<size_t>(operand)).push_back(stride);
        stride *= sizes[index];
      }
    }
    const auto shape = contraction.fold(sizes, strides);
    if (!shape) continue;
    ++folded;
    joined += std::max({shape->m, shape->n, shape->k, shape->batch}) > 3 ? 1 : 0;
    ProblemType type;
    contraction.describeGemm(type);
    CAPTURE(contraction.name(), sizes);
    REQUIRE(productsOfGemm(type, *shape) == productsOfTensors(contraction, sizes, strides));
  }
  CHECK(folded > 600);
  CHECK(joined > 60);
}

TEST_CASE("a config's contraction is read as its GEMM, or says why it is none") {
  const std::string twoSums = "IndexAssignmentsA: [3, 2, 0], IndexAssignmentsB: [3, 2, 1]";
  const Config config = read({.type = "OperationType: TensorContraction, DataType: s, " + twoSums,
                              .sizes = "Exact: [8, 6, 5, 4], Range: [[2], [3], [1, 2], [7]]"});
  const Problem& problem = config.problems.at(0);
  CHECK(problem.operation == "Cij_Aki_Bkj_SB");
  CHECK_THAT(config.notices.at(0), containing("Cij_Alki_Blkj") && containing("K = l x k"));
  const auto dense = [&](int64_t m, int64_t n, int64_t k) {
    return denseShape(problem.type, m, n, 1, k);
  };
  CHECK(problem.groups.at(0).sizes ==
        std::vector{dense(2, 3, 7), dense(2, 3, 14), dense(8, 6, 20)});

  const Group uneven =
      contractionGroupOf(twoSums, "Exact: {sizes: [8, 6, 5, 4], stridesA: [1, 5]}");
  CHECK(uneven.sizes.empty());
  CHECK_THAT(uneven.unsupported.at(0), containing("its strides at [8, 6, 5, 4] are uneven"));

  const Group shared = contractionGroupOf(
      "NumIndicesC: 3, IndexAssignmentsA: [0, 3, 2], IndexAssignmentsB: [3, 1, 2], "
      "SetConstStrideB: [[2, 0]]",
      "Exact: {sizes: [8, 6, 5, 4], stridesA: [-1, 16]}");
  CHECK(shared.sizes.at(0).a == Strides{1, 16, 64});
  CHECK(shared.sizes.at(0).b == Strides{1, 4, 0});

  CHECK_THROWS_WITH(contractionGroupOf(twoSums, "Exact: [8, 6, 5]"), containing("4 numbers"));
  CHECK_THAT(contractionGroupOf("IndexAssignmentsA: [0, 5]", "").unsupported.at(0),
             containing("each summed index"));
}

}  // namespace gemmtune::test
