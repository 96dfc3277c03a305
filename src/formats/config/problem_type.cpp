// Reads a ProblemType map.
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "formats/config/feature_keys.h"
#include "formats/config/limits.h"
#include "formats/config/parts.h"
#include "formats/config/tensile_type.h"

namespace gemmtune {
namespace {

using enum DataType;
using yaml::Node;

bool isAmong(DataType type, std::initializer_list<DataType> types) {
  return std::ranges::count(types, type) > 0;
}

// Returns the position of the node's text among the words, in any letter case.
size_t readWord(const Node& node, std::string_view key,
                std::initializer_list<std::string_view> words) {
  const std::string text = yaml::lowerCase(node.text);
  const auto* found = std::ranges::find(words, text, yaml::lowerCase);
  if (!node.isScalar() || found == words.end()) {
    node.mustBe(key, fmt::format("one of '{}'", fmt::join(words, "', '")));
  }
  return found - words.begin();
}

// A value is off if it is false, 0 or empty.
bool isOff(const Node& value) {
  if (!value.isScalar()) return value.items.empty() && value.entries.empty();
  const std::string word = yaml::lowerCase(value.text);
  return word.empty() || word == "none" || value.integer() == 0 ||
         yaml::booleanNamed(word) == false;
}

// Tensile dropped these keys, and its own configs still hold them.
bool isRetired(const yaml::Entry& entry) {
  const auto isOneOf = [&](std::initializer_list<std::string_view> names) {
    return std::ranges::count(names, entry.name()) > 0;
  };
  return isOneOf({"ActivationFused", "ActivationGuard", "ActivationHPA"}) ||
         (isOneOf({"B2BGemm", "BiasTypeList", "SparseA"}) && isOff(entry.value));
}

class TypeReader {
 public:
  TypeReader(const Node& node, Reading& reading)
      : node_(node),
        dialect_(reading.dialect),
        isLogic_(reading.isLogic),
        findings_(reading.findings),
        keys_(Scope::Type, pointersTo(node.asMap("a ProblemType")), findings_) {}

  ProblemHead read() {
    head_.node = &node_;
    refuseUnknownKeys();
    readLayout();
    readOperation();
    readTypes();
    readFeatures();
    readRefusedFeatures();
    readEpilogue();
    readStrides();
    foldContraction();
    keys_.finish();
    head_.problem.operation = operationName(head_.problem, refused_, dialect_);
    return head_;
  }

 private:
  void refuse(bool condition, const std::string& feature) {
    if (condition && std::ranges::count(head_.unsupported, feature) == 0) {
      head_.unsupported.push_back(feature);
    }
  }

  // Any unknown key may change the mathematics.
  void refuseUnknownKeys() {
    size_t count = 0;
    for (const yaml::Entry& entry : node_.entries) {
      if (originOf(Scope::Type, entry.name()) || isRetired(entry)) continue;
      // This is Sparse's earlier name.
      if (entry.name() == "SparseA") {
        refuse(true, "sparsity (Sparse)");
        continue;
      }
      if (++count > kMaxUnknownKeys) {
        entry.key.at.fail("more than the limit of {} unknown keys", kMaxUnknownKeys);
      }
      const bool misspelt = isMisspelt(Scope::Type, entry.name());
      if (misspelt && !isLogic_) {
        entry.key.at.fail("{}", describeUnknown(Scope::Type, entry.key));
      }
      if (isLogic_ && !misspelt && isOff(entry.value)) {
        head_.unknownKeys.push_back(entry.name());
      } else {
        refuse(true, describeUnknown(Scope::Type, entry.key));
      }
      keys_.take(entry.name());
    }
  }

  void readLayout() {
    type_.a.transposed = keys_.takeBoolean("TransposeA", false);
    type_.b.transposed = keys_.takeBoolean("TransposeB", true);
    type_.a.conjugated = keys_.takeBoolean("ComplexConjugateA", false);
    type_.b.conjugated = keys_.takeBoolean("ComplexConjugateB", false);
    type_.useBeta = keys_.takeBoolean("UseBeta", true);
    type_.batchInvariant = keys_.takeBoolean("BatchInvariant", false);
    type_.a.prepacked = keys_.takeBoolean("PrepackedA", false);
    const bool batched = keys_.takeBoolean("Batched", false);
    const bool strided = keys_.takeBoolean("StridedBatched", true);
    if (!batched && !strided) {
      node_.find("StridedBatched")->at.fail("StridedBatched: False needs Batched: True");
    }
    type_.grouping = strided ? Grouping::StridedBatch : Grouping::PointerBatch;
    if (!batched) type_.grouping = Grouping::None;
  }

  void readOperation() {
    const Node* operation = keys_.take("OperationType");
    if (operation == nullptr) return;
    const size_t kind = readWord(*operation, "OperationType",
                                 {"GEMM", "TensorContraction", "ConvolutionForward",
                                  "ConvolutionBackwardData", "ConvolutionBackwardWeights"});
    head_.isGemm = kind == 0;
    refuse(kind > 1, fmt::format("convolution (OperationType: {})", operation->text));
    if (kind > 1) refused_.indices = operation->text;
    if (kind == 1) readContraction();
  }

  void readContraction() {
    // Indices are named by the letters from i to z.
    constexpr int64_t kLast = 'z' - 'i';
    const auto indicesIn = [&](std::string_view key, Contraction::Indices indices) {
      if (const Node* list = keys_.take(key)) {
        indices.clear();
        for (const Node& index : list->asList(key))
          indices.push_back(index.asInteger(key, 0, kLast));
      }
      return indices;
    };
    const int indicesOfC = keys_.takeInteger("NumIndicesC", 2, 0, kLast);
    const Contraction::Indices a = indicesIn("IndexAssignmentsA", {0, 2});
    head_.contraction.emplace(indicesOfC, a, indicesIn("IndexAssignmentsB", {1, 2}));
    refused_.indices = head_.contraction->name();
    refuse(isLogic_, "tensor contraction (OperationType: TensorContraction)");
    refuse(type_.grouping == Grouping::PointerBatch,
           "a tensor contraction by pointers (StridedBatched)");
    if (const auto reason = head_.contraction->whyNotGemm()) {
      refuse(true, fmt::format("a tensor contraction that is no batched GEMM ({})", *reason));
    }
  }

  // From here on the problem is a GEMM, whose name, logic and kernels it gets.
  void foldContraction() {
    if (!head_.unsupported.empty()) head_.contraction.reset();
    if (!head_.contraction) return;
    const Contraction& contraction = *head_.contraction;
    contraction.describeGemm(type_);
    for (const auto& [key, operand] :
         {std::pair{"SetConstStrideA", Operand::A}, {"SetConstStrideB", Operand::B}}) {
      const Contraction::Indices& indices = contraction.indicesOf(operand);
      IntList& strides = head_.fixedTensorStrides.at(static_cast<size_t>(operand));
      strides.assign(indices.size(), -1);
      for (const auto& [index, stride] : takeFixedStrides(key, indices)) {
        strides[std::ranges::find(indices, index) - indices.begin()] = stride;
      }
    }
    refused_.indices.clear();
    findings_.notice(
        node_.at, fmt::format("the contraction {} is tuned as the GEMM {}, with {}",
                              contraction.name(), operationName(head_.problem, refused_, dialect_),
                              contraction.describeFolding()));
  }

  TensileType takeType(std::string_view key, TensileType absent) {
    const Node* value = keys_.take(key);
    if (value == nullptr) return absent;
    if (!isBlockScaledSpelling(value->text)) return readTensileType(*value, key, dialect_);
    // The first such key names the cause.
    if (refused_.narrowType.empty()) {
      const std::optional<DataType> packed = packedTypeIn(*value);
      refused_.narrowType = packed ? lettersOf({*packed}, dialect_) : value->text;
      refuse(true, fmt::format("{} ({}: {})",
                               !packed        ? "4- and 6-bit floats"
                               : packed == F4 ? "fp4 in more than the weight A, as in MXFP4 x MXFP4"
                                              : "4-bit integers",
                               key, value->text));
    }
    return {F8Fnuz};  // stands in, so that the rest can be read
  }

  // TensileLite also gives an MXFP4 weight's type as DataType or MacDataTypeA, beside B's own. Here
  // such a weight counts as multiplied in B's type, which holds all its values.
  std::optional<TensileType> takeTypeBesideFp4() {
    const auto firstOf = [&](std::initializer_list<std::string_view> keys) {
      const auto* key = std::ranges::find_if(keys, [&](auto one) { return node_.find(one); });
      return std::pair{*key, node_.find(*key)};
    };
    const auto [keyOfB, ofB] = firstOf({"MacDataTypeB", "DataTypeB", "DataType"});
    if (packedTypeIn(*firstOf({"MacDataTypeA", "DataType"}).second) != F4 ||
        packedTypeIn(*firstOf({"DataTypeA", "MacDataTypeA", "DataType"}).second) != F4 ||
        isBlockScaledSpelling(ofB->text)) {
      return std::nullopt;
    }
    for (const char* key : {"DataType", "DataTypeA", "MacDataTypeA", "MacDataTypeB"})
      keys_.take(key);
    return TensileType{readTensileType(*ofB, keyOfB, dialect_).b};
  }

  // Only A may be a packed weight, and only under a wider DataType.
  DataType takeTypeOfA(TensileType multiplied) {
    const Node* value = node_.find("DataTypeA");
    const auto packed =
        value != nullptr && head_.unsupported.empty() ? packedTypeIn(*value) : std::nullopt;
    if (!packed) return takeType("DataTypeA", multiplied).a;
    keys_.take("DataTypeA");
    return *packed;
  }

  void readFeatures() {
    const std::vector<std::string> refused = readFeatureKeys(keys_, dialect_, type_);
    for (const std::string& feature : refused) refuse(refused_.narrowType.empty(), feature);
    refuse(type_.isGrouped() && head_.contraction, "a tensor contraction in groups (Grouping)");
    if (type_.isGrouped() || type_.a.blocks.exists() || type_.b.blocks.exists())
      needLite("groups or block scales");
    details_.groupedGemm = keys_.takeBoolean("GroupedGemm", false);
    if (!details_.groupedGemm) return;
    needLite("GroupedGemm");
    if (!isLogic_) {
      findings_.notice(node_.find("GroupedGemm")->at,
                       "each size of a GroupedGemm is tuned and launched by itself");
    }
    refuse(type_.isGrouped(), "GroupedGemm beside Grouping");
  }

  void readTypes() {
    if (node_.find("DataType") == nullptr) {
      node_.at.fail("a ProblemType needs a DataType, such as `DataType: s`");
    }
    const std::optional<TensileType> besideFp4 = takeTypeBesideFp4();
    TensileType data = besideFp4 ? *besideFp4 : takeType("DataType", {});
    const TensileType multiplied =
        besideFp4 ? data
                  : TensileType{takeType("MacDataTypeA", data).a, takeType("MacDataTypeB", data).b};
    type_.a.stored = besideFp4 ? F4 : takeTypeOfA(multiplied);
    type_.b.stored = takeType("DataTypeB", multiplied).b;
    type_.output = takeType("DestDataType", data).a;
    type_.compute = takeType("ComputeDataType", {type_.output}).a;
    details_.highPrecisionAccumulate = keys_.takeBoolean("HighPrecisionAccumulate", false);
    if (details_.highPrecisionAccumulate && isAmong(type_.compute, {F16, BF16}))
      type_.compute = F32;
    if (details_.highPrecisionAccumulate && type_.compute == I8) type_.compute = I32;

    if (isNameable(multiplied, dialect_)) data = multiplied;
    refuse(data != multiplied, "mixed multiplication types (MacDataTypeA, MacDataTypeB)");
    if (head_.unsupported.empty()) checkTriple(data);

    const bool tf32 = takeType("F32XdlMathOp", {F32}).a == TF32 && data.a == F32;
    type_.a.multiplied = tf32 ? TF32 : data.a;
    type_.b.multiplied = tf32 ? TF32 : data.b;
    if (keys_.takeBoolean("TripleTF32", false)) {
      if (type_.a.stored != F32 || type_.b.stored != F32 || type_.a.multiplied != F32) {
        node_.find("TripleTF32")->at.fail("TripleTF32 needs fp32 operands and no F32XdlMathOp");
      }
      type_.a.multiplied = type_.b.multiplied = TF32x3;
    }
    if (type_.a.stored != data.a || type_.b.stored != data.b) needLite("DataTypeA and DataTypeB");
  }

  void checkTriple(TensileType data) const {
    if (std::ranges::count(outputsOf(data.a, type_.compute), type_.output) > 0) return;
    std::vector<std::string> valid;
    for (const DataType compute : {data.a, I32, F32}) {
      for (const DataType output : outputsOf(data.a, compute)) {
        if (!isNameable({output}, dialect_)) continue;
        const std::string pair =
            fmt::format("{}/{}", lettersOf({output}, dialect_), lettersOf({compute}, dialect_));
        if (std::ranges::count(valid, pair) == 0) valid.push_back(pair);
      }
    }
    const Node& dataType = *node_.find("DataType");
    if (valid.empty()) dataType.mustBe("DataType", "a type that can be multiplied, such as s or h");
    dataType.at.fail("with DataType {}, DestDataType/ComputeDataType must be {}, not {}/{}",
                     lettersOf(data, dialect_), fmt::join(valid, " or "),
                     lettersOf({type_.output}, dialect_), lettersOf({type_.compute}, dialect_));
  }

  void needLite(std::string_view feature) const {
    if (dialect_ != Dialect::Classic) return;
    node_.at.fail("the classic dialect cannot express {}; read this config with --dialect lite",
                  feature);
  }

  void readRefusedFeatures() {
    refused_.sparse = static_cast<int>(keys_.takeInteger("Sparse", 0, 0, 2));
    refused_.fp16AltImpl = keys_.takeBoolean("Fp16AltImpl", false);
    refused_.fp16AltImplRound = keys_.takeBoolean("Fp16AltImplRound", false);
    refuse(refused_.sparse != 0, "sparsity (Sparse)");
    refuse(refused_.fp16AltImpl, "fp16 multiplied as bf16 (Fp16AltImpl)");

    refuse(keys_.takeBoolean("UseGateResidual", false), "a gated residual (UseGateResidual)");
    refuse(keys_.takeBoolean("FusedGemmA2A", false), "a fused all-to-all (FusedGemmA2A)");

    constexpr std::array<std::array<std::string_view, 2>, 3> kPerOperand{
        {{"MirrorDims", "mirrored dimensions"},
         {"ZeroPad", "zero padding"},
         {"SwizzleTensor", "swizzled operands"}}};
    for (const auto& [stem, feature] : kPerOperand) {
      for (const char operand : {'A', 'B'}) {
        const std::string key = fmt::format("{}{}", stem, operand);
        const Node* value = keys_.take(key);
        refuse(
            value != nullptr && (value->isScalar() ? value->integer() != 0 : !value->items.empty()),
            fmt::format("{} ({})", feature, key));
      }
    }
  }

  int takeSetting(const EpilogueOp& op) {
    if (op.form == EpilogueOp::Form::Flag) return keys_.takeBoolean(op.key, false) ? 1 : 0;
    if (op.form == EpilogueOp::Form::Side)
      return static_cast<int>(keys_.takeInteger(op.key, 0, 0, 3));
    const Node* scale = keys_.take(op.key);
    if (scale == nullptr || scale->isNull()) return 0;
    if (!op.usualChoice.empty()) {
      return static_cast<int>(
          readWord(*scale, op.key, {op.usualChoice, op.choices[0], op.choices[1]}));
    }
    if (op.form == EpilogueOp::Form::Choice) {
      return isOff(*scale)
                 ? 0
                 : 1 + static_cast<int>(readWord(*scale, op.key, {op.choices[0], op.choices[1]}));
    }
    if (yaml::lowerCase(scale->text) == "block") {
      refuse(type_.a.stored != I4, "UseScaleAB: Block without DataTypeA: I4");
      return 0;
    }
    // Early releases of the lite dialect took a boolean.
    if (const auto early = yaml::booleanNamed(scale->text)) return *early ? 1 : 0;
    return static_cast<int>(readWord(*scale, op.key, {"", "Scalar", "Vector"}));
  }

  void readEpilogue() {
    for (const EpilogueOp& op : kEpilogueOps) {
      if (&op != kActivationOp) type_.set(op, takeSetting(op));
    }
    Epilogue& epilogue = type_.epilogue;
    if (epilogue.bias != VectorSide::None) readBiasTypes();
    readActivation();
    dropWhatDoesNothing();
    epilogue.outputE = epilogue.activation && (epilogue.outputE || epilogue.gradient);
    if (epilogue.outputE) epilogue.typeE = takeType("DataTypeE", {type_.output}).a;
    if (epilogue.amax) {
      refuse(takeType("DataTypeAmaxD", {type_.compute}).a != type_.compute,
             "amax in another type than the compute type (DataTypeAmaxD)");
    }
    details_.supportUserArgs = keys_.takeBoolean("SupportUserArgs", true);
    ProblemType others = type_;
    others.epilogue.stochasticRounding = false;
    if (others.hasEpilogue()) needLite("bias, scales or activations");
  }

  void dropWhatDoesNothing() {
    Epilogue& epilogue = type_.epilogue;
    const auto dropIf = [&](bool isIdle, const EpilogueOp& op, std::string_view unless) {
      if (!isIdle || !type_.has(op)) return;
      type_.set(op, 0);
      findings_.notice(node_.find(op.key)->at, fmt::format("{} has no effect {}", op.key, unless));
    };
    dropIf(epilogue.bias == VectorSide::None && !epilogue.activation, *epilogueOp("gradient"),
           "without a bias or an activation");
    dropIf(!type_.hasBiasGradient(), *epilogueOp("bias_source"), "without Gradient and UseBias");
    dropIf(!type_.convertsToEightBitFloats(), *epilogueOp("stochastic_rounding"),
           "where nothing is converted to an 8-bit float");
    // The sum of A or B has its own side.
    if (epilogue.biasSource != BiasSource::D) epilogue.bias = VectorSide::M;
  }

  void readBiasTypes() {
    std::vector<DataType> types;
    if (const Node* list = keys_.take("BiasDataTypeList")) {
      for (const Node& item : list->asList("BiasDataTypeList")) {
        types.push_back(readTensileType(item, "a bias type", dialect_).a);
      }
    }
    type_.epilogue.biasTypes =
        types.empty() ? defaultBiasTypes(type_, dialect_) : inTensilesOrder(types, dialect_);
  }

  // As in Tensile, the Activation key counts by being there, whatever its value.
  void readActivation() {
    const Node* switched = keys_.take("Activation");
    const Node* set = keys_.take("ActivationType");
    const size_t kind =
        set == nullptr ? 0 : readWord(*set, "ActivationType", {"none", "all", "hipblaslt_all"});
    type_.epilogue.activation = switched != nullptr && kind != 0;
    if (switched == nullptr && kind != 0) {
      findings_.notice(set->at, "there is no activation without `Activation: True`");
    } else if (switched != nullptr && kind == 0 && switched->integer() == 1) {
      findings_.notice(switched->at, "there is no activation without `ActivationType: all`");
    }
    if (!type_.epilogue.activation) return;
    details_.hipblasltActivations = kind == 2;
    details_.activationNoGuard = keys_.takeBoolean("ActivationNoGuard", false);
    details_.activationType = takeType("ActivationComputeDataType", {type_.compute}).a;
  }

  void readStrides() {
    details_.elementStridesAB = keys_.takeBoolean("UseInitialStridesAB", false);
    details_.elementStridesCD = keys_.takeBoolean("UseInitialStridesCD", false);
    if (!head_.isGemm) return;
    details_.fixedStridesA = takeFixedStrides("SetConstStrideA", indicesOf(Operand::A, type_));
    details_.fixedStridesB = takeFixedStrides("SetConstStrideB", indicesOf(Operand::B, type_));
  }

  TypeDetails::FixedStrides takeFixedStrides(std::string_view key,
                                             const std::vector<int>& indices) {
    const Node* list = keys_.take(key);
    if (list == nullptr) return {};
    const std::string valid = fmt::format("[index, stride], with each index of {} at most once",
                                          fmt::join(indices, ", "));
    TypeDetails::FixedStrides strides;
    for (const Node& pair : list->asList(key)) {
      const int64_t index = pair.items.size() == 2 ? pair.items[0].integer().value_or(-1) : -1;
      const bool repeated =
          std::ranges::any_of(strides, [&](const auto& earlier) { return earlier[0] == index; });
      if (repeated || std::ranges::count(indices, index) == 0) {
        pair.mustBe(fmt::format("an item of {}", key), valid);
      }
      strides.push_back({index, pair.items[1].asInteger("a stride", -1, kMaxExtent)});
    }
    return strides;
  }

  const Node& node_;
  Dialect dialect_;
  bool isLogic_;
  Findings& findings_;
  Section keys_;
  ProblemHead head_;
  RefusedFeatures refused_;
  ProblemType& type_ = head_.problem.type;
  TypeDetails& details_ = head_.problem.details;
};

}  // namespace

ProblemHead readProblemType(const Node& node, Reading& reading) {
  return TypeReader(node, reading).read();
}

}  // namespace gemmtune
