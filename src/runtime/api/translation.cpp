#include "runtime/api/translation.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "gemm/activation.h"
#include "gemm/features.h"
#include "runtime/api/fields.h"
#include "runtime/api/model_features.h"

namespace gemmtune {
namespace {

// No address space is near this, and products of the sizes within it do not overflow.
constexpr long double kMostSpanBytes = 0x1p60;

static_assert(static_cast<int>(Grouping::Masked) - static_cast<int>(Grouping::StridedBatch) ==
              GEMMTUNE_MASKED);

bool isComplexType(gemmtune_type type) {
  return type == GEMMTUNE_COMPLEX_F32 || type == GEMMTUNE_COMPLEX_F64;
}

gemmtune_type usualComputeType(gemmtune_type ofA) {
  if (ofA >= GEMMTUNE_I8 && ofA <= GEMMTUNE_I64) return GEMMTUNE_I32;
  return ofA == GEMMTUNE_F64 || isComplexType(ofA) ? ofA : GEMMTUNE_F32;
}

VectorSide sideIn(gemmtune_side side, bool rowMajor, const char* field) {
  return isSet(side, field) != rowMajor ? VectorSide::N : VectorSide::M;
}

// An op is in use if the call points to any of its operands.
void readEpilogue(const gemmtune_call& given, bool rowMajor, ProblemType& type,
                  CallEpilogue& call) {
#pragma GCC unroll 32
  for (size_t index = 0; index < kEpilogueOperands.size(); ++index) {
    const EpilogueOperand& operand = kEpilogueOperands[index];
    std::memcpy(static_cast<void*>(&call.operands[index]),
                reinterpret_cast<const char*>(&given) + operand.inCall, sizeof(void*));
    if (call.operands[index] != nullptr) type.set(*operand.op, 1);
  }
  if (isSet(given.scale_mode, "scale_mode") && type.a.scale != ScaleKind::None) {
    if (given.scale_a == nullptr || given.scale_b == nullptr) {
      invalid("vector scales need both scale_a and scale_b");
    }
    type.setScales(ScaleKind::Vector);
  }
  Epilogue& epilogue = type.epilogue;
  if (given.alpha_vector != nullptr) {
    epilogue.alphaVector = sideIn(given.alpha_vector_side, rowMajor, "alpha_vector_side");
  }
  if (given.bias != nullptr) {
    epilogue.bias = sideIn(given.bias_side, rowMajor, "bias_side");
    epilogue.biasTypes.add(typeIn(given.bias_type, given.d.type, "bias_type"));
  }
  if (epilogue.outputE) epilogue.typeE = typeIn(given.e.type, given.d.type, "e.type");
  epilogue.activation =
      within(given.activation, 0, std::ssize(kActivations) - 1, "activation") != 0;
  call.activation = static_cast<Activation>(given.activation);
  call.activationP = given.activation_p;
  call.activationQ = given.activation_q;
}

[[gnu::noinline]] void readTraining(const gemmtune_call& given, bool rowMajor, Epilogue& epilogue) {
  epilogue.stochasticRounding = isSet(given.stochastic_rounding, "stochastic_rounding");
  epilogue.gradient = isSet(given.gradient, "gradient");
  if (epilogue.gradient && epilogue.activation && !epilogue.outputE) {
    invalid("an activation's gradient needs E");
  }
  if (epilogue.gradient && given.bias == nullptr && !epilogue.outputE) {
    invalid("a gradient needs E or a bias");
  }
  if (within(given.bias_source, 0, GEMMTUNE_SUM_OF_B, "bias_source") == GEMMTUNE_SUM_OF_D) return;
  if (!epilogue.gradient || given.bias == nullptr) invalid("bias_source needs gradient and a bias");
  epilogue.biasSource =
      (given.bias_source == GEMMTUNE_SUM_OF_A) != rowMajor ? BiasSource::A : BiasSource::B;
  epilogue.bias = VectorSide::M;
}

// A prepacked weight counts as transposed.
int64_t opOf(const gemmtune_matrix& matrix, const char* field) {
  if (matrix.op == GEMMTUNE_PREPACKED) return GEMMTUNE_TRANSPOSE;
  return within(matrix.op, 0, GEMMTUNE_CONJUGATE_TRANSPOSE, field);
}

// The key has A and B as the program sees them, and no epilogue.
ProblemKey keyOf(const gemmtune_call& given) {
  const int64_t opA = opOf(given.a, "a.op");
  const int64_t opB = opOf(given.b, "b.op");
  if ((given.c.op | given.d.op | given.e.op) != 0) invalid("only A and B can have an op");
  const bool complex = isComplexType(given.a.type);
  if (!complex && (given.alpha_imaginary != 0 || given.beta_imaginary != 0)) {
    invalid("alpha or beta has an imaginary part, but the matrices are real");
  }
  const bool readsC = given.beta != 0 || given.beta_imaginary != 0;
  if (readsC && given.c.type != GEMMTUNE_DEFAULT_TYPE && given.c.type != given.d.type) {
    invalid("C and D must have one type");
  }
  return {
      .type = {.a = {typeIn(given.a.type, 0, "a.type"),
                     typeIn(given.multiply_a, given.a.type, "multiply_a"),
                     (opA & GEMMTUNE_TRANSPOSE) != 0, complex && (opA & GEMMTUNE_CONJUGATE) != 0},
               .b = {typeIn(given.b.type, 0, "b.type"),
                     typeIn(given.multiply_b, given.b.type, "multiply_b"),
                     (opB & GEMMTUNE_TRANSPOSE) != 0, complex && (opB & GEMMTUNE_CONJUGATE) != 0},
               .output = typeIn(given.d.type, 0, "d.type"),
               .compute =
                   typeIn(given.compute_type, usualComputeType(given.a.type), "compute_type"),
               .grouping = static_cast<Grouping>(
                   static_cast<int>(Grouping::StridedBatch) +
                   within(given.batch_mode, 0, GEMMTUNE_MASKED, "batch_mode"))},
      .batched = given.batch > 1,
      .readsC = readsC,
      .invariance = static_cast<Invariance>(
          within(given.batch_invariance, 0, GEMMTUNE_INVARIANCE_PREFERRED, "batch_invariance"))};
}

void checkLayout(char name, const MatrixLayout& layout, bool isOutput, bool rowMajor) {
  const Strides& strides = layout.strides;
  if (strides.element < 0 || strides.ld < 0 || strides.batch < 0) {
    invalid("{} has a negative stride", name);
  }
  if (strides.element == 1 && strides.ld < layout.rows) {
    invalid("{}'s ld is {}, but its {} have {} elements", name, strides.ld,
            rowMajor ? "rows" : "columns", layout.rows);
  }
  const long double elements = static_cast<long double>(layout.rows) * layout.columns;
  if (std::max(layout.spanBytes(), elements * layout.batches) > kMostSpanBytes) {
    invalid("{} is larger than any memory", name);
  }
  if (isOutput && layout.overlaps()) invalid("{}'s strides make its elements overlap", name);
}

}  // namespace

[[gnu::flatten]] Translation translate(const gemmtune_call& given) {
  if (std::min({given.m, given.n, given.k, given.batch}) < 0) {
    invalid("a size is negative: m {}, n {}, k {}, batch {}", given.m, given.n, given.k,
            given.batch);
  }
  const bool rowMajor = isSet(given.order, "order");
  ProblemKey problemKey = keyOf(given);
  ProblemType& type = problemKey.type;
  CallEpilogue epilogue;
  readEpilogue(given, rowMajor, type, epilogue);
  if ((given.gradient | given.bias_source | given.stochastic_rounding) != 0) {
    readTraining(given, rowMajor, type.epilogue);
    epilogue.roundingSeed = given.rounding_seed;
  }
  // A row-major product is the column-major product of B and A.
  if (rowMajor) {
    std::swap(type.a, type.b);
    std::swap(epilogue[Buffer::ScaleA], epilogue[Buffer::ScaleB]);
  }
  const gemmtune_matrix& a = rowMajor ? given.b : given.a;
  const gemmtune_matrix& b = rowMajor ? given.a : given.b;
  type.a.prepacked = a.op == GEMMTUNE_PREPACKED;
  type.b.prepacked = b.op == GEMMTUNE_PREPACKED;
  const gemmtune_matrix& c = problemKey.readsC ? given.c : given.d;
  const int64_t m = rowMajor ? given.n : given.m;
  const int64_t n = rowMajor ? given.m : given.n;
  const int64_t k = given.alpha == 0 && given.alpha_imaginary == 0 ? 0 : given.k;
  const bool strided = problemKey.batched && !problemKey.byPointers();
  if (type.epilogue.outputE) {
    const Strides e = stridesOf(given.e, m, n, strided);
    epilogue.stridesE = {e.element, e.ld, e.batch};
  }
  // With a field left out, GCC first clears the whole, which is a quarter of a choice's time.
  Translation translation{
      problemKey,
      {.shape = {m, n, given.batch, k,
                 type.a.transposed ? stridesOf(a, k, m, strided) : stridesOf(a, m, k, strided),
                 type.b.transposed ? stridesOf(b, n, k, strided) : stridesOf(b, k, n, strided),
                 stridesOf(c, m, n, strided), stridesOf(given.d, m, n, strided)},
       .a = k == 0 ? nullptr : a.data,
       .b = k == 0 ? nullptr : b.data,
       .c = c.data,
       .d = const_cast<void*>(given.d.data),
       .alpha = given.alpha,
       .beta = given.beta,
       .alphaImaginary = given.alpha_imaginary,
       .betaImaginary = given.beta_imaginary,
       .epilogue = epilogue,
       .workspace = nullptr,
       .workspaceBytes = 0,
       .stream = nullptr,
       .groups = {},
       .expectedColumns = 0,
       .blockScalesA = {},
       .blockScalesB = {}},
      rowMajor,
      isSet(given.tuned_only, "tuned_only")};
  if (usesModelFeatures(given)) readModelFeatures(given, translation);
  return translation;
}

void checkStrides(const Translation& translation) {
  const auto& [problemKey, call, rowMajor, tunedOnly] = translation;
  if (const auto clash = whyFeaturesClash(problemKey.type)) {
    invalid("{} is not supported{}", *clash,
            rowMajor ? " (in column-major terms, where A and B are swapped)" : "");
  }
  if (const auto clash = whyShapeClashes(problemKey.type, call.shape)) invalid("{}", *clash);
  for (const Operand operand : {Operand::D, Operand::C, Operand::A, Operand::B}) {
    MatrixLayout layout = layoutOf(operand, problemKey.type, call.shape);
    if (problemKey.byPointers()) layout.batches = 1;
    checkLayout((rowMajor ? "BACD" : "ABCD")[static_cast<int>(operand)], layout,
                operand == Operand::D, rowMajor);
  }
}

void checkPointers(const Translation& translation) {
  const auto& [problemKey, call, rowMajor, tunedOnly] = translation;
  const Shape& shape = call.shape;
  if (call.d == nullptr) invalid("D's data is null");
  if (call.c == nullptr) invalid("C's data is null, and beta is not 0");
  if (shape.k > 0 && (call.a == nullptr || call.b == nullptr)) {
    invalid("{}'s data is null", (call.a == nullptr) != rowMajor ? 'A' : 'B');
  }
  if (call.c == call.d && shape.c != shape.d) invalid("C and D have one buffer, but other strides");
  checkPointersOfFeatures(translation);
  if (!problemKey.type.epilogue.outputE) return;
  const bool isInput = problemKey.type.epilogue.gradient;
  if (isInput && call.epilogue[Buffer::E] == call.d) invalid("a gradient's E must not be D");
  const auto [element, ld, batch] = call.epilogue.stridesE;
  checkLayout('E',
              {shape.m,
               shape.n,
               problemKey.byPointers() ? 1 : layoutOf(Operand::D, problemKey.type, shape).batches,
               {element, ld, batch},
               bitsOf(problemKey.type.epilogue.typeE)},
              !isInput, rowMajor);
}

}  // namespace gemmtune
