#include "runtime/api/translation.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "gemm/activation.h"
#include "runtime/api/refusal.h"

namespace gemmtune {
namespace {

// No address space is near this, and products of the sizes within it do not overflow.
constexpr long double kMostSpanBytes = 0x1p60;

static_assert(static_cast<int>(DataType::E8) == GEMMTUNE_E8 - GEMMTUNE_F32);
// Kernels have their numbers too, so those never change either.
static_assert(static_cast<int>(Activation::Tanh) == GEMMTUNE_TANH);

template <typename... Arguments>
[[noreturn, gnu::noinline]] void invalid(fmt::format_string<Arguments...> format,
                                         Arguments&&... arguments) {
  throw Refusal(GEMMTUNE_INVALID_ARGUMENT, format, std::forward<Arguments>(arguments)...);
}

int64_t within(int64_t value, int64_t least, int64_t most, const char* field) {
  if (value < least || value > most) {
    invalid("{} is {}; valid are {} to {}", field, value, least, most);
  }
  return value;
}

bool isSet(int64_t value, const char* field) { return within(value, 0, 1, field) != 0; }

DataType typeIn(gemmtune_type type, gemmtune_type otherwise, const char* field) {
  if (type == GEMMTUNE_DEFAULT_TYPE) type = otherwise;
  return static_cast<DataType>(within(type, GEMMTUNE_F32, std::ssize(dataTypes()), field) -
                               GEMMTUNE_F32);
}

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

// As the program sees A and B, and without the epilogue.
ProblemKey keyOf(const gemmtune_call& given) {
  const int64_t opA = within(given.a.op, 0, GEMMTUNE_CONJUGATE_TRANSPOSE, "a.op");
  const int64_t opB = within(given.b.op, 0, GEMMTUNE_CONJUGATE_TRANSPOSE, "b.op");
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
               .grouping = isSet(given.batch_mode, "batch_mode") ? Grouping::PointerBatch
                                                                 : Grouping::StridedBatch},
      .batched = given.batch > 1,
      .readsC = readsC,
      .invariance = static_cast<Invariance>(
          within(given.batch_invariance, 0, GEMMTUNE_INVARIANCE_PREFERRED, "batch_invariance"))};
}

// `rows` and `columns` are as stored, column-major.
Strides stridesOf(const gemmtune_matrix& matrix, int64_t rows, int64_t columns, bool strided) {
  if (rows == 0 || columns == 0) return {1, rows, 0};
  Strides strides{matrix.element_stride == 0 ? 1 : matrix.element_stride, matrix.ld,
                  matrix.batch_stride};
  if (columns == 1) strides.ld = std::max(strides.ld, rows);
  if (!strided && __builtin_mul_overflow(strides.ld, columns, &strides.batch)) strides.batch = 0;
  return strides;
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
  if (given.block_scales_a.data != nullptr || given.block_scales_b.data != nullptr ||
      given.gate != 0) {
    throw Refusal(GEMMTUNE_NO_KERNEL, "no kernel has block scales or a gate");
  }
  const bool rowMajor = isSet(given.order, "order");
  ProblemKey problemKey = keyOf(given);
  ProblemType& type = problemKey.type;
  CallEpilogue epilogue;
  readEpilogue(given, rowMajor, type, epilogue);
  // A row-major product is the column-major product of B and A.
  if (rowMajor) {
    std::swap(type.a, type.b);
    std::swap(epilogue[Buffer::ScaleA], epilogue[Buffer::ScaleB]);
  }
  const gemmtune_matrix& a = rowMajor ? given.b : given.a;
  const gemmtune_matrix& b = rowMajor ? given.a : given.b;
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
  return {problemKey,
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
}

void checkStrides(const Translation& translation) {
  const auto& [problemKey, call, rowMajor, tunedOnly] = translation;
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
  if (!problemKey.type.epilogue.outputE) return;
  const auto [element, ld, batch] = call.epilogue.stridesE;
  checkLayout('E',
              {shape.m,
               shape.n,
               problemKey.byPointers() ? 1 : shape.batch,
               {element, ld, batch},
               bitsOf(problemKey.type.epilogue.typeE)},
              true, rowMajor);
}

}  // namespace gemmtune
