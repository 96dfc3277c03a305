// oneDNN's verbose log, from release 1.0 on: matmul, inner_product and the BLAS-like gemm_api.
#include <algorithm>
#include <array>
#include <map>

#include "formats/config/limits.h"
#include "formats/logs/vendors.h"
#include "formats/logs/words.h"

namespace gemmtune::logs {
namespace {

using Extents = std::vector<int64_t>;

// Its last two dimensions are rows and columns, and any others are batches.
struct DnnTensor {
  std::string_view type, tag, strideText, biasMask;
  Extents sizes, strides;

  int64_t rows() const { return sizes.end()[-2]; }
  int64_t columns() const { return sizes.back(); }
  // Capitals and digits in a tag stand for blocks, which only oneDNN reads.
  bool isPacked() const { return tag.find_first_not_of("abcdefghijkl") != tag.npos; }
  // A single row or column has both orders, and the smaller stride says which was meant.
  bool isRowMajor() const {
    return strides.back() == 1 || (columns() == 1 && strides.end()[-2] != 1);
  }
  DnnTensor transposed() const {
    DnnTensor other = *this;
    std::swap(other.sizes.back(), other.sizes.end()[-2]);
    std::swap(other.strides.back(), other.strides.end()[-2]);
    return other;
  }
};

// The result is the product of the other two.
struct DnnProduct {
  DnnTensor left, right, result;
};

int64_t boundedProduct(int64_t one, int64_t other) {
  if (other != 0 && one > kMaxExtent / other) {
    throw Unreadable("a matrix spans more than the limit of 2^40 elements");
  }
  return one * other;
}

int64_t dnnExtent(std::string_view word) {
  const int64_t extent = integerIn(word).value_or(-1);
  if (extent < 0 || extent > kMaxExtent) throw Unreadable("'{}' is not a size", printable(word));
  return extent;
}

Extents dnnExtents(std::string_view text) {
  Extents extents;
  for (const std::string_view word : wordsOf(text, "x")) extents.push_back(dnnExtent(word));
  return extents;
}

// Parses text such as mb24ic40oc96.
std::map<std::string_view, int64_t> namedExtents(std::string_view text) {
  const std::vector<std::string_view> names = wordsOf(text, "0123456789");
  const std::vector<std::string_view> numbers = wordsOf(text, "abcdefghijklmnopqrstuvwxyz");
  if (names.size() != numbers.size()) throw Unreadable("'{}' is not a size", printable(text));
  std::map<std::string_view, int64_t> extents;
  for (size_t i = 0; i < names.size(); ++i) extents[names[i]] = dnnExtent(numbers[i]);
  return extents;
}

// Parses src_f32::blocked:ab:f0, or in newer releases with strides: src:f32::blocked:ab:48x1:f0.
DnnTensor dnnTensor(std::string_view descriptors, std::string_view name) {
  for (std::string_view word : wordsOf(descriptors, " ")) {
    if (word.starts_with("diff_")) word.remove_prefix(5);
    if (!word.starts_with(name) || word.size() == name.size()) continue;
    const auto [type, afterType] = cut(word.substr(name.size() + 1), ":");
    const auto [kind, layout] = cut(cut(afterType, ":").second, ":");
    if (type == "undef") break;
    if (kind != "blocked") throw Unreadable("{} operands are not supported", printable(kind));
    const auto [tag, rest] = cut(layout, ":");
    const std::string_view strides = cut(rest, ":").first;
    return {type, tag, strides.starts_with('f') ? "" : strides, cut(rest, "_mask").second};
  }
  if (name != "bia") throw Unreadable("the descriptor of {} is missing", name);
  return {};
}

// `order` lists the dimensions from the outermost, by their letters.
void setDense(DnnTensor& tensor, std::string_view order) {
  const std::string_view letters = std::string_view("abcdefghijkl").substr(0, tensor.sizes.size());
  if (letters.size() != tensor.sizes.size() || !std::ranges::is_permutation(order, letters)) {
    throw Unreadable("the layout '{}' does not fit the sizes", printable(tensor.tag));
  }
  tensor.strides.resize(order.size());
  int64_t stride = 1;
  for (size_t i = order.size(); i-- > 0;) {
    tensor.strides[order[i] - 'a'] = stride;
    stride = boundedProduct(stride, tensor.sizes[order[i] - 'a']);
  }
}

void layOut(DnnTensor& tensor, Extents sizes, bool isWeights) {
  tensor.sizes = std::move(sizes);
  std::string order(tensor.tag);
  if (tensor.isPacked()) {
    order = std::string_view("abcdefghijkl").substr(0, tensor.sizes.size());
    if (isWeights) std::swap(order.back(), order.end()[-2]);
  }
  setDense(tensor, order);
  if (tensor.isPacked() || tensor.strideText.empty()) return;
  tensor.strides = dnnExtents(tensor.strideText);
  if (tensor.strides.size() != tensor.sizes.size()) throw Unreadable("a stride is missing");
}

void layOutMatmul(DnnProduct& product, std::string_view problem) {
  const auto [leftText, rest] = cut(problem, ":");
  Extents left;
  Extents right;
  if (rest.empty()) {
    auto named = namedExtents(problem);
    if (!named.contains("k")) throw Unreadable("'{}' is not a size", printable(problem));
    left = {named["m"], named["k"]};
    right = {named["k"], named["n"]};
    if (named.contains("b")) {
      left.insert(left.begin(), named["b"]);
      right.insert(right.begin(), named["b"]);
    }
  } else {
    left = dnnExtents(leftText);
    right = dnnExtents(cut(rest, ":").first);
  }
  if (left.size() < 2 || left.size() != right.size() || left.back() != right.end()[-2]) {
    throw Unreadable("the sizes in '{}' do not fit together", printable(problem));
  }
  Extents result = left;
  result.back() = right.back();
  for (size_t i = 0; i + 2 < result.size(); ++i) result[i] = left[i] == 1 ? right[i] : left[i];
  layOut(product.left, left, false);
  layOut(product.right, right, true);
  layOut(product.result, result, false);
}

// Forward, dst[mb, oc] is src[mb, ic] times the transpose of wei[oc, ic].
void layOutInnerProduct(DnnProduct& product, std::string_view problem, std::string_view pass) {
  auto named = namedExtents(problem);
  if (!named.contains("oc")) throw Unreadable("'{}' is not a size", printable(problem));
  int64_t inputs = named["ic"];
  for (const std::string_view side : {"id", "ih", "iw"}) {
    if (named.contains(side)) inputs = boundedProduct(inputs, named[side]);
  }
  const auto flattened = [](DnnTensor tensor, int64_t rows, int64_t columns) {
    tensor.sizes = {rows, columns};
    setDense(tensor, !tensor.isPacked() && tensor.tag.ends_with('a') ? "ba" : "ab");
    return tensor;
  };
  const DnnTensor src = flattened(product.left, named["mb"], inputs);
  const DnnTensor wei = flattened(product.right, named["oc"], inputs);
  const DnnTensor dst = flattened(product.result, named["mb"], named["oc"]);
  product = {src, wei.transposed(), dst};
  if (pass == "backward_data") product = {dst, wei, src};
  if (pass == "backward_weights") product = {dst.transposed(), src, wei};
}

// Returns the one stride that steps through all the result's batches, if there is one.
std::optional<int64_t> batchStrideOf(const DnnTensor& tensor, const Extents& result) {
  std::optional<int64_t> first;
  int64_t inner = 1;
  for (size_t i = result.size() - 2; i-- > 0;) {
    if (result[i] == 1) continue;
    const int64_t stride = tensor.sizes[i] == 1 ? 0 : tensor.strides[i];
    if (!first) first = stride;
    if (stride != boundedProduct(*first, inner)) return std::nullopt;
    inner = boundedProduct(inner, result[i]);
  }
  return first.value_or(0);
}

// The product's result must be column-major.
void setOperands(const DnnProduct& product, LineContent& content) {
  using enum Field;
  Record& record = content.records.front();
  const auto& [a, b, d] = product;
  int64_t batch = 1;
  for (size_t i = 0; i + 2 < d.sizes.size(); ++i) batch = boundedProduct(batch, d.sizes[i]);
  for (const auto& [field, value] :
       {std::pair{M, d.rows()}, {N, d.columns()}, {K, a.columns()}, {Batch, batch}}) {
    record.set(field, content.keep(value));
  }
  const auto setOperand = [&](const DnnTensor& tensor, Field type, Field ld, Field stride) {
    const bool transposed = !tensor.transposed().isRowMajor();
    if (transposed && !tensor.isRowMajor()) throw Unreadable("strided elements are not supported");
    record.set(type, tensor.type);
    record.set(ld, content.keep(transposed ? tensor.strides.end()[-2] : tensor.strides.back()));
    if (const std::optional<int64_t> step = batchStrideOf(tensor, product.result.sizes)) {
      record.set(stride, content.keep(*step));
    } else {
      record.set(BatchMode, "pointers");
    }
    if (tensor.isPacked())
      content.remark = "oneDNN's blocked layouts are read as plain, with weights stored N x K";
    return transposed ? "T" : "N";
  };
  record.set(TransA, setOperand(a, TypeA, Lda, StrideA));
  record.set(TransB, setOperand(b, TypeB, Ldb, StrideB));
  setOperand(d, TypeD, Ldc, StrideC);
  if (d.type != "s32" && a.type == "s8") record.set(Compute, "fp32");
}

void readPostOp(std::string_view operation, LineContent& content) {
  static const std::map<std::string_view, std::string_view> activations{
      {"eltwise_relu", "relu"}, {"eltwise_gelu_tanh", "gelu"},   {"eltwise_gelu", "gelu"},
      {"eltwise_tanh", "tanh"}, {"eltwise_logistic", "sigmoid"}, {"eltwise_swish", "swish"},
      {"eltwise_abs", "abs"},   {"eltwise_exp", "exp"},          {"eltwise_clip", "clamp"}};
  Record& record = content.records.front();
  const auto [name, rest] = cut(operation, ":");
  const std::string_view argument = cut(rest, ":").first;
  const auto activation = activations.find(name);
  if (name == "sum") {
    record.set(Field::Beta, argument.empty() ? "1" : argument);
  } else if (activation != activations.end() && !record.has(Field::Activation)) {
    const bool leaks = name == "eltwise_relu" && realIn(argument).value_or(0) != 0;
    record.set(Field::Activation, leaks ? "leakyrelu" : activation->second);
  } else {
    content.unknownFields.push_back(name);
  }
}

// A scale looks like wei:2:f32, with the mask of the dimensions that the scale varies along. Groups
// come last.
void readDnnScale(std::string_view scale, Record& record) {
  const std::vector<std::string_view> parts = wordsOf(scale, ":");
  if (parts.size() < 2 || parts[1] == "common") return;
  if (holds(parts.back(), "x")) throw Unreadable("block scaling is not supported");
  if (parts[0] == "dst") return record.set(Field::ScaleD, "true");
  record.set(parts[0] == "wei" ? Field::ScaleA : Field::ScaleB,
             parts[1] == "0" ? "scalar" : "vector");
}

void readDnnAttributes(std::string_view attributes, DnnProduct& product, LineContent& content) {
  Record& record = content.records.front();
  for (const std::string_view attribute : wordsOf(attributes, " ")) {
    const auto [name, value] = cut(attribute, ":");
    if (name == "attr-post-ops" || name == "post_ops") {
      for (const std::string_view one : wordsOf(value, "+;'")) readPostOp(one, content);
    } else if (name == "attr-scales") {
      for (const std::string_view one : wordsOf(value, "+")) readDnnScale(one, record);
    } else if (name == "attr-fpmath") {
      record.set(Field::MathMode, value);
      if (value == "bf16" || value == "f16")
        record.set(Field::Compute, content.keep(fmt::format("f32_{}_r", value)));
    } else if (name == "lda" || name == "ldb") {
      DnnTensor& tensor = name == "lda" ? product.left : product.right;
      tensor.strides[tensor.tag == "ab" ? 0 : 1] = dnnExtent(value);
    } else if (!holds(name, "scratchpad") && name != "attr-deterministic") {
      content.unknownFields.push_back(name);
    }
  }
}

// The mask has a bit for each dimension of the result that the bias runs along.
void setDnnBias(const DnnTensor& bias, const DnnTensor& result, LineContent& content) {
  const int64_t ofColumns = int64_t{1} << (result.sizes.size() - 1);
  const int64_t mask = integerIn(bias.biasMask).value_or(ofColumns);
  if (mask != ofColumns && mask != ofColumns / 2) {
    content.unknownFields.emplace_back("a bias that is no vector");
    return;
  }
  Record& record = content.records.front();
  record.set(Field::Epilogue, (mask == ofColumns) == result.isRowMajor() ? "bias" : "bias_n");
  record.set(Field::BiasType, bias.type);
}

}  // namespace

LineContent readOneDnnLine(const Piece& piece) {
  enum Cell {
    kEngine,
    kPrimitive,
    kImplementation,
    kPass,
    kDescriptors,
    kAttributes,
    kAuxiliary,
    kProblem,
    kTime
  };
  // What comes before "exec" depends on the release, and on whether there are time stamps.
  const std::vector<std::string_view> cells = commaParts(cut(piece.text, ",exec,").second);
  const auto isProduct = [](std::string_view name) {
    return name == "matmul" || name == "inner_product" || name == "gemm_api";
  };
  if (isProduct(cells.front())) throw Unreadable("MKL-DNN before release 1.0 does not log types");
  if (cells.size() <= kPrimitive || !isProduct(cells[kPrimitive])) return {};
  // People take the times off, so that uniq finds equal lines.
  if (cells.size() <= (piece.ended && piece.repeats > 0 ? kProblem : kTime)) {
    throw Unreadable("the line is cut short");
  }

  const std::string_view descriptors = cells[kDescriptors];
  DnnProduct product{dnnTensor(descriptors, "src"), dnnTensor(descriptors, "wei"),
                     dnnTensor(descriptors, "dst")};
  if (cells[kPrimitive] == "inner_product") {
    layOutInnerProduct(product, cells[kProblem], cells[kPass]);
  } else {
    layOutMatmul(product, cells[kProblem]);
  }
  LineContent content;
  Record& record = content.records.emplace_back();
  content.ending = cells.size() > kTime ? Ending::Full : Ending::Early;
  record.set(Field::Beta, "0");
  record.set(Field::Device, cells[kEngine]);
  if (cells.size() > kTime) record.set(Field::Milliseconds, cells[kTime]);
  readDnnAttributes(cells[kAttributes], product, content);
  const DnnTensor bias = dnnTensor(descriptors, "bia");
  if (!bias.type.empty() && !cells[kPass].starts_with("backward")) {
    setDnnBias(bias, product.result, content);
  }
  // A row-major result is the column-major result of the transposed product.
  if (product.result.isRowMajor()) {
    product = {product.right.transposed(), product.left.transposed(), product.result.transposed()};
  }
  setOperands(product, content);
  return content;
}

}  // namespace gemmtune::logs
