#include "api/api_gemm.h"

#include <map>

#include "base/error.h"
#include "base/rounding.h"

namespace gemmtune::test {
namespace {

void requireOk(gemmtune_status status) {
  if (status != GEMMTUNE_OK) throw Error("status {}: {}", status, gemmtune_last_error());
}

gemmtune_type publicType(DataType type) {
  using enum DataType;
  static const std::map<DataType, gemmtune_type> types{{F32, GEMMTUNE_F32},
                                                       {F64, GEMMTUNE_F64},
                                                       {ComplexF32, GEMMTUNE_COMPLEX_F32},
                                                       {ComplexF64, GEMMTUNE_COMPLEX_F64},
                                                       {F16, GEMMTUNE_F16},
                                                       {BF16, GEMMTUNE_BF16},
                                                       {TF32, GEMMTUNE_TF32},
                                                       {TF32x3, GEMMTUNE_TF32X3},
                                                       {I8, GEMMTUNE_I8},
                                                       {I8x4, GEMMTUNE_I8X4},
                                                       {I32, GEMMTUNE_I32},
                                                       {I64, GEMMTUNE_I64},
                                                       {F8, GEMMTUNE_F8},
                                                       {BF8, GEMMTUNE_BF8},
                                                       {F8Fnuz, GEMMTUNE_F8_FNUZ},
                                                       {BF8Fnuz, GEMMTUNE_BF8_FNUZ},
                                                       {I4, GEMMTUNE_I4},
                                                       {F4, GEMMTUNE_F4},
                                                       {E8, GEMMTUNE_E8}};
  return types.at(type);
}

gemmtune_matrix publicMatrix(const void* data, DataType type, const Strides& strides,
                             bool transposed = false, bool conjugated = false) {
  const gemmtune_op op =
      (transposed ? GEMMTUNE_TRANSPOSE : 0) | (conjugated ? GEMMTUNE_CONJUGATE : 0);
  return {data, publicType(type), op, strides.ld, strides.batch, strides.element};
}

gemmtune_batch_mode publicMode(Grouping grouping, bool rowMajor) {
  switch (grouping) {
    case Grouping::PointerBatch:
      return GEMMTUNE_POINTERS;
    case Grouping::RaggedM:
      return rowMajor ? GEMMTUNE_RAGGED_N : GEMMTUNE_RAGGED_M;
    case Grouping::RaggedN:
      return rowMajor ? GEMMTUNE_RAGGED_M : GEMMTUNE_RAGGED_N;
    case Grouping::RaggedK:
      return GEMMTUNE_RAGGED_K;
    case Grouping::Masked:
      return GEMMTUNE_MASKED;
    default:
      return GEMMTUNE_STRIDED;
  }
}

gemmtune_block_scales publicBlocks(const InputOperand& input, const BlockScales& scales,
                                   int64_t rows, int64_t k) {
  const BlockScaling& blocks = input.blocks;
  if (!blocks.exists()) return {};
  const bool packed = isPacked(input.stored);
  return {scales.data,
          publicType(blocks.type),
          static_cast<gemmtune_zero_point>(blocks.zeroPoint),
          blocks.rows(),
          blocks.depth() == kAllOfK ? int64_t{GEMMTUNE_ALL_OF_K} : blocks.depth(),
          ceilDiv(rows, blocks.rows()),
          ceilDiv(k, blocks.depth()),
          packed ? 0 : scales.rowStride,
          packed ? 0 : scales.depthStride,
          scales.batchStride};
}

}  // namespace

LibraryHandle openLibrary(const std::filesystem::path& file, gemmtune_options options) {
  options.struct_size = sizeof options;
  gemmtune_library* library = nullptr;
  requireOk(gemmtune_open(file.c_str(), &options, &library));
  return {library, gemmtune_close};
}

gemmtune_call publicCall(const ProblemType& type, const Call& call, gemmtune_order order) {
  const Shape& shape = call.shape;
  const Epilogue& has = type.epilogue;
  const CallEpilogue& operands = call.epilogue;
  const bool rowMajor = order == GEMMTUNE_ROW_MAJOR;
  const auto sideOf = [&](VectorSide side) {
    const bool alongN = side == VectorSide::N || (side == VectorSide::Either && operands.alongN);
    return alongN != rowMajor ? GEMMTUNE_ALONG_N : GEMMTUNE_ALONG_M;
  };
  const auto [elementE, ldE, batchE] = operands.stridesE;
  gemmtune_call given{
      .struct_size = sizeof given,
      .order = order,
      .batch_mode = publicMode(type.grouping, rowMajor),
      .m = shape.m,
      .n = shape.n,
      .k = shape.k,
      .batch = shape.batch,
      .a = publicMatrix(call.a, type.a.stored, shape.a, type.a.transposed, type.a.conjugated),
      .b = publicMatrix(call.b, type.b.stored, shape.b, type.b.transposed, type.b.conjugated),
      .c = publicMatrix(call.c, type.output, shape.c),
      .d = publicMatrix(call.d, type.output, shape.d),
      .alpha = call.alpha,
      .beta = call.beta,
      .alpha_imaginary = call.alphaImaginary,
      .beta_imaginary = call.betaImaginary,
      .multiply_a = publicType(type.a.multiplied),
      .multiply_b = publicType(type.b.multiplied),
      .compute_type = publicType(type.compute),
      .scale_mode = type.a.scale == ScaleKind::Vector ? GEMMTUNE_VECTORS : GEMMTUNE_SCALARS,
      .scale_a = operands[Buffer::ScaleA],
      .scale_b = operands[Buffer::ScaleB],
      .alpha_vector = operands[Buffer::AlphaVector],
      .scale_c = operands[Buffer::ScaleC],
      .bias = operands[Buffer::Bias],
      .bias_type =
          operands[Buffer::Bias] != nullptr ? publicType(has.biasTypes.at(operands.biasType)) : 0,
      .alpha_vector_side = sideOf(has.alphaVector),
      .bias_side = sideOf(has.bias),
      .activation = has.activation ? static_cast<gemmtune_activation>(operands.activation) : 0,
      .activation_p = operands.activationP,
      .activation_q = operands.activationQ,
      .e = publicMatrix(operands[Buffer::E], has.typeE, {elementE, ldE, batchE}),
      .amax = const_cast<void*>(operands[Buffer::Amax]),
      .scale_d = operands[Buffer::ScaleD],
      .groups = call.groups.ends,
      .expected_count = call.expectedColumns,
      .scale_a_stride = call.groups.scaleAStride,
      .scale_b_stride = call.groups.scaleBStride,
      .alpha_vector_stride = call.groups.alphaVectorStride,
      .bias_stride = call.groups.biasStride,
      .block_scales_a = publicBlocks(type.a, call.blockScalesA, shape.m, shape.k),
      .block_scales_b = publicBlocks(type.b, call.blockScalesB, shape.n, shape.k),
      .gate = type.isGated() ? GEMMTUNE_SWIGLU + static_cast<gemmtune_gate>(operands.gate) : 0,
      .gate_layout = has.gate == GateLayout::Interleaved ? GEMMTUNE_INTERLEAVED : GEMMTUNE_HALVES,
      .gradient = has.gradient ? 1 : 0,
      .bias_source = has.biasSource == BiasSource::D                 ? GEMMTUNE_SUM_OF_D
                     : (has.biasSource == BiasSource::A) != rowMajor ? GEMMTUNE_SUM_OF_A
                                                                     : GEMMTUNE_SUM_OF_B,
      .stochastic_rounding = has.stochasticRounding ? 1 : 0,
      .rounding_seed = operands.roundingSeed};
  if (rowMajor) {
    std::swap(given.m, given.n);
    std::swap(given.a, given.b);
    std::swap(given.multiply_a, given.multiply_b);
    std::swap(given.scale_a, given.scale_b);
    std::swap(given.scale_a_stride, given.scale_b_stride);
    std::swap(given.block_scales_a, given.block_scales_b);
  }
  return given;
}

gemmtune_choice ApiGemm::choose(const Call& call, size_t workspaceBytes) const {
  const gemmtune_call given = publicCall(type_, call, order_);
  gemmtune_choice choice{sizeof choice};
  requireOk(gemmtune_choose(library_.get(), &given, workspaceBytes, &choice));
  return choice;
}

int64_t ApiGemm::workspaceBytes(const Call& call) const {
  const gemmtune_call given = publicCall(type_, call, order_);
  size_t bytes = 0;
  requireOk(gemmtune_workspace_bytes(library_.get(), &given, &bytes));
  return static_cast<int64_t>(bytes);
}

void ApiGemm::run(const Call& call) const {
  const gemmtune_call given = publicCall(type_, call, order_);
  requireOk(
      gemmtune_gemm(library_.get(), &given, call.workspace, call.workspaceBytes, call.stream));
}

}  // namespace gemmtune::test
