// oneDNN's matmul primitive. It is row-major, so it computes the transpose of D: B is its source,
// and A its weights, as in PyTorch's linear layers.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <span>
#include <tuple>

#include "base/error.h"
#include "measure/peer.h"

namespace gemmtune {
namespace {

// These are from the C API of oneDNN 3, in oneapi/dnnl/dnnl_types.h. Its objects are all opaque
// pointers.
namespace dnnl {

constexpr int kCpuEngine = 1;
constexpr unsigned kInOrderStream = 1;
constexpr int kImplementationName = 8, kWeightsDescription = 131;
constexpr int kAnyFormat = 1;
constexpr int kSource = 1, kDestination = 17, kWeights = 33, kBias = 41, kScalesOf = 4096;

const std::map<DataType, int> kTypes{{DataType::F16, 1},
                                     {DataType::BF16, 2},
                                     {DataType::F32, 3},
                                     {DataType::I32, 4},
                                     {DataType::I8, 5}};
const std::map<Activation, int> kActivations{{Activation::Relu, 0x20},
                                             {Activation::Sigmoid, 0x29},
                                             {Activation::Gelu, 0x2B},
                                             {Activation::Silu, 0x2C}};

using Dimensions = std::array<int64_t, 12>;
using Object = std::shared_ptr<void>;

struct Version {
  int major, minor, patch;
};

struct Argument {
  int role;
  void* memory;
};

}  // namespace dnnl

// The library, with its engine and stream.
class OneDnn {
 public:
  explicit OneDnn(SharedLibrary library) : library_(std::move(library)) {
    if (version().major != 3) {
      throw Error("this is oneDNN {}.{}, and version 3 is needed", version().major,
                  version().minor);
    }
    engine = make("dnnl_engine_create", "dnnl_engine_destroy", dnnl::kCpuEngine, size_t{0});
    stream = make("dnnl_stream_create", "dnnl_stream_destroy", engine.get(), dnnl::kInOrderStream);
  }

  const dnnl::Version& version() const {
    return *library_.function<const dnnl::Version*()>("dnnl_version")();
  }

  template <typename Function>
  Function* function(const char* name) const {
    return library_.function<Function>(name);
  }

  template <typename... Arguments>
  void call(const char* name, Arguments... arguments) const {
    if (const int status = function<int(Arguments...)>(name)(arguments...); status != 0) {
      throw Error("{} failed with status {}", name, status);
    }
  }

  template <typename... Arguments>
  dnnl::Object make(const char* create, const char* destroy, Arguments... arguments) const {
    void* object = nullptr;
    call(create, &object, arguments...);
    return {object, function<int(void*)>(destroy)};
  }

  dnnl::Object engine, stream;

 private:
  SharedLibrary library_;
};

// A primitive is built for these values as well as for its case, and checks vary them.
auto scalarsOf(const Call& call) {
  return std::tuple{call.alpha, call.beta, call.epilogue.activation};
}

class OneDnnMatmul {
 public:
  // If it `packs`, oneDNN chooses the weights' format. Throws Error if it has no implementation.
  OneDnnMatmul(const OneDnn& library, const Case& subject, const Call& call, bool packs)
      : library_(library), alpha_(static_cast<float>(call.alpha)) {
    const auto& [type, shape, inputs] = subject;
    const auto matrix = [&](DataType element, int64_t rows, int64_t columns, const Strides& strides,
                            bool transposed) {
      const int64_t span = std::max<int64_t>(strides.ld * (transposed ? rows : columns), 1);
      return describe(element, {strides.batch == 0 ? 1 : shape.batch, columns, rows},
                      {shape.batch > 1 && strides.batch != 0 ? strides.batch : span,
                       transposed ? 1 : strides.ld, transposed ? strides.ld : 1});
    };
    dnnl::Object a = plainWeights_ =
        matrix(type.a.stored, shape.m, shape.k, shape.a, type.a.transposed);
    if (packs) {
      const dnnl::Dimensions sizes{shape.a.batch == 0 ? 1 : shape.batch, shape.k, shape.m};
      a = library.make("dnnl_memory_desc_create_with_tag", "dnnl_memory_desc_destroy", 3,
                       sizes.data(), dnnl::kTypes.at(type.a.stored), dnnl::kAnyFormat);
    }
    const dnnl::Object b = matrix(type.b.stored, shape.k, shape.n, shape.b, type.b.transposed);
    const dnnl::Object d = matrix(type.output, shape.m, shape.n, shape.d, false);
    add(dnnl::kSource, b.get());
    add(dnnl::kDestination, d.get());
    dnnl::Object bias;
    if (const VectorSide side = type.epilogue.bias; side != VectorSide::None) {
      const bool alongN = side == VectorSide::N || (side == VectorSide::Either && inputs.alongN);
      const int64_t rows = alongN ? 1 : shape.m;
      const int64_t columns = alongN ? shape.n : 1;
      bias = describe(type.epilogue.biasTypes.at(inputs.biasType), {1, columns, rows},
                      {rows * columns, rows, 1});
      add(dnnl::kBias, bias.get());
    }
    const dnnl::Object attributes = attributesFor(call);
    description_ =
        library.make("dnnl_matmul_primitive_desc_create", "dnnl_primitive_desc_destroy",
                     library.engine.get(), b.get(), a.get(), bias.get(), d.get(), attributes.get());
    primitive_ =
        library.make("dnnl_primitive_create", "dnnl_primitive_destroy", description_.get());
    weights_ = library.function<void*(void*, int, int)>("dnnl_primitive_desc_query_md")(
        description_.get(), dnnl::kWeightsDescription, 0);
    add(dnnl::kWeights, weights_);
  }

  int64_t weightBytes() const {
    return static_cast<int64_t>(
        library_.function<size_t(void*)>("dnnl_memory_desc_get_size")(weights_));
  }

  void reorderWeights(const void* plain, void* packed) const {
    void* const engine = library_.engine.get();
    const dnnl::Object description =
        library_.make("dnnl_reorder_primitive_desc_create", "dnnl_primitive_desc_destroy",
                      plainWeights_.get(), engine, weights_, engine, static_cast<void*>(nullptr));
    const dnnl::Object reorder =
        library_.make("dnnl_primitive_create", "dnnl_primitive_destroy", description.get());
    const dnnl::Object from = memoryAt(plainWeights_.get(), plain);
    const dnnl::Object to = memoryAt(weights_, packed);
    const std::array<dnnl::Argument, 2> arguments{
        {{dnnl::kSource, from.get()}, {dnnl::kDestination, to.get()}}};
    execute(reorder, arguments);
  }

  // Its reference code is meant for testing, and a ratio to that would say nothing.
  bool isOptimised() const {
    const char* name = nullptr;
    library_.call("dnnl_primitive_desc_query", description_.get(), dnnl::kImplementationName, 0,
                  &name);
    return !std::string_view(name).starts_with("ref");
  }

  void run(const Call& call) const {
    for (const auto& [role, memory] : arguments_) {
      setData_(memory, role == dnnl::kWeights       ? call.a
                       : role == dnnl::kSource      ? call.b
                       : role == dnnl::kDestination ? call.d
                       : role == dnnl::kBias        ? call.epilogue[Buffer::Bias]
                                                    : &alpha_);
    }
    execute(primitive_, arguments_);
  }

 private:
  void execute(const dnnl::Object& primitive, std::span<const dnnl::Argument> arguments) const {
    void* const stream = library_.stream.get();
    if (execute_(primitive.get(), stream, static_cast<int>(arguments.size()), arguments.data()) !=
            0 ||
        wait_(stream) != 0) {
      throw Error("oneDNN's primitive failed");
    }
  }

  dnnl::Object memoryAt(void* description, const void* data) const {
    return library_.make("dnnl_memory_create", "dnnl_memory_destroy", description,
                         library_.engine.get(), data);
  }

  dnnl::Object describe(DataType element, const dnnl::Dimensions& sizes,
                        const dnnl::Dimensions& strides, int dimensions = 3) const {
    return library_.make("dnnl_memory_desc_create_with_strides", "dnnl_memory_desc_destroy",
                         dimensions, sizes.data(), dnnl::kTypes.at(element), strides.data());
  }

  void add(int role, void* description) {
    memories_.push_back(memoryAt(description, nullptr));
    arguments_.push_back({role, memories_.back().get()});
  }

  dnnl::Object attributesFor(const Call& call) {
    dnnl::Object attributes =
        library_.make("dnnl_primitive_attr_create", "dnnl_primitive_attr_destroy");
    if (call.alpha != 1) {
      library_.call("dnnl_primitive_attr_set_scales_mask", attributes.get(), dnnl::kWeights, 0);
      add(dnnl::kScalesOf | dnnl::kWeights, describe(DataType::F32, {1}, {1}, 1).get());
    }
    const dnnl::Object after = library_.make("dnnl_post_ops_create", "dnnl_post_ops_destroy");
    if (call.beta != 0) {
      library_.call("dnnl_post_ops_append_sum", after.get(), static_cast<float>(call.beta), 0, 0);
    }
    if (const Activation activation = call.epilogue.activation; activation != Activation::None) {
      // SiLU is its swish with a parameter of 1, and ReLU has a slope of 0.
      library_.call("dnnl_post_ops_append_eltwise", after.get(), dnnl::kActivations.at(activation),
                    activation == Activation::Silu ? 1.0F : 0.0F, 0.0F);
    }
    library_.call("dnnl_primitive_attr_set_post_ops", attributes.get(), after.get());
    return attributes;
  }

  const OneDnn& library_;
  // These are looked up once, since a launch may take only microseconds.
  int (*setData_)(void*, const void*) =
      library_.function<int(void*, const void*)>("dnnl_memory_set_data_handle");
  int (*execute_)(void*, void*, int, const dnnl::Argument*) =
      library_.function<int(void*, void*, int, const dnnl::Argument*)>("dnnl_primitive_execute");
  int (*wait_)(void*) = library_.function<int(void*)>("dnnl_stream_wait");
  float alpha_;
  std::vector<dnnl::Object> memories_;
  std::vector<dnnl::Argument> arguments_;
  dnnl::Object plainWeights_, description_, primitive_;
  void* weights_ = nullptr;  // their description, which belongs to `description_`
};

class OneDnnGemm : public CpuAlgorithm {
 public:
  OneDnnGemm(const OneDnn& library, const Case& subject, bool packs)
      : library_(library), subject_(subject), packs_(packs) {}

  int64_t packedBytes(const Call& call) const override {
    return packs_ ? matmulFor(call).weightBytes() : 0;
  }
  void pack(const Call& call, void* packed) const override {
    matmulFor(call).reorderWeights(call.a, packed);
  }
  void run(const Call& call) const override { matmulFor(call).run(call); }

  bool isOptimisedFor(const Call& call) const {
    try {
      return matmulFor(call).isOptimised();
    } catch (const Error&) {
      // oneDNN has no implementation for this case on this CPU.
      return false;
    }
  }

 private:
  const OneDnnMatmul& matmulFor(const Call& call) const {
    return matmuls_.try_emplace(scalarsOf(call), library_, subject_, call, packs_).first->second;
  }

  const OneDnn& library_;
  Case subject_;
  bool packs_;
  mutable std::map<decltype(scalarsOf({})), OneDnnMatmul> matmuls_;
};

bool suitsOneDnn(const Case& subject) {
  const auto& [type, shape, inputs] = subject;
  const auto isAsStored = [](const InputOperand& operand) {
    return operand.stored == operand.multiplied || operand.multiplied == DataType::TF32x3;
  };
  const Epilogue& epilogue = type.epilogue;
  std::vector elements{type.a.stored, type.b.stored, type.output};
  if (epilogue.bias != VectorSide::None) elements.push_back(epilogue.biasTypes.at(inputs.biasType));
  ProblemType rest = type;
  rest.epilogue.bias = VectorSide::None;
  rest.epilogue.biasTypes = {};
  rest.epilogue.activation = false;
  const bool isInOnePlace = inputs.inPlace || inputs.beta == 0;
  return std::ranges::all_of(elements, [](DataType one) { return dnnl::kTypes.contains(one); }) &&
         isAsStored(type.a) && isAsStored(type.b) && type.grouping != Grouping::PointerBatch &&
         isInOnePlace && flopsOf(shape) > 0 && shape.a.element == 1 && shape.b.element == 1 &&
         shape.d.element == 1 && !rest.hasEpilogue() &&
         (inputs.activation == Activation::None || dnnl::kActivations.contains(inputs.activation));
}

class OneDnnPeer : public Peer {
 public:
  explicit OneDnnPeer(SharedLibrary library) : library_(std::move(library)) {}

  std::string name() const override {
    const auto [major, minor, patch] = library_.version();
    return fmt::format("oneDNN {}.{}.{}", major, minor, patch);
  }

  bool knowsFeaturesOf(const ProblemType& type) const override { return isDense(type); }

  std::vector<std::unique_ptr<Gemm>> algorithmsFor(const Case& subject) override {
    std::vector<std::unique_ptr<Gemm>> algorithms;
    if (!suitsOneDnn(subject)) return algorithms;
    const Inputs& inputs = subject.inputs;
    const Call call{
        .alpha = inputs.alpha, .beta = inputs.beta, .epilogue = {.activation = inputs.activation}};
    for (const bool packs : {true, false}) {
      if (packs && !subject.type.a.prepacked) continue;
      auto gemm = std::make_unique<OneDnnGemm>(library_, subject, packs);
      if (gemm->isOptimisedFor(call)) algorithms.push_back(std::move(gemm));
    }
    return algorithms;
  }

 private:
  OneDnn library_;
};

}  // namespace

std::unique_ptr<Peer> oneDnnIn(const SharedLibrary& library) {
  if (library.find("dnnl_version") == nullptr) return nullptr;
  return std::make_unique<OneDnnPeer>(library);
}

}  // namespace gemmtune
