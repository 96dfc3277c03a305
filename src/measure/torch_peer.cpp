#include "measure/torch_peer.h"

#include <algorithm>
#include <filesystem>
#include <utility>
#include <vector>

#include "base/error.h"
#include "base/process.h"
#include "base/shared_library.h"
#include "measure/buffers.h"
#include "runtime/shim/torch_gpu_operators.h"

namespace gemmtune {
namespace {

constexpr std::string_view kTorchOfPython = "torch";

// Python only looks for the package, and does not import it.
std::string libtorchOfPython() {
  const CommandResult found = runCommand(
      {"python3", "-c", "import importlib.util as u; print(u.find_spec('torch').origin)"},
      Seconds(30));
  if (found.failure) throw Error("python3 has no PyTorch; name its libtorch_cuda.so instead");
  // Warnings may come first, and every line has its end.
  const std::string lines = found.output.substr(0, found.output.size() - 1);
  const std::filesystem::path package = lines.substr(lines.rfind('\n') + 1);
  return package.parent_path() / "lib/libtorch_cuda.so";
}

// Everything is in PyTorch's terms here: its left operand is our B, and its rows are our columns.
class TorchLibrary {
 public:
  TorchLibrary(const std::string& path, Device& device, bool accumulatesFast)
      : library_(path),
        tensors_([&](const char* name) { return library_.find(name); }),
        device_(device),
        accumulatesFast_(accumulatesFast) {
    if (!tensors_.isKnown()) throw Error("{} is of a release that is not supported", path);
    gpu_.type = library_.function<int32_t()>("aoti_torch_device_type_cuda")();
    const std::array<int64_t, 1> one{1};
    // The first allocation sets PyTorch up, which must not happen while a graph is captured.
    if (library_.function<int(int32_t*)>("cudaGetDevice")(&gpu_.index) != 0 ||
        !tensors_.allocateLike({nullptr, GEMMTUNE_I8, one, one}, gpu_)) {
      throw Error("{} cannot use {}", path, device.info().name);
    }
  }

  std::string name() const {
    auto* const release = reinterpret_cast<uint64_t (*)()>(library_.find("aoti_torch_abi_version"));
    if (release == nullptr) return "PyTorch";
    return fmt::format("PyTorch {}.{}", release() >> 56, release() >> 48 & 255);
  }

  void multiply(const ProblemType& type, const Call& call) const {
    const auto& [m, n, groups, k, a, b, c, d] = call.shape;
    const OwnedTensor left = matrix(call.b, Operand::B, type, call.shape);
    const OwnedTensor right = matrix(call.a, Operand::A, type, call.shape);
    const OwnedTensor result = matrix(call.d, Operand::D, type, call.shape);
    const bool hasBias = type.epilogue.bias != VectorSide::None;
    // This is the operator's optional argument: a product has groups' ends or a bias, but not both.
    const OwnedTensor extra = type.isGrouped() ? dense(call.groups.ends, DataType::I32, {groups})
                              : hasBias ? dense(call.epilogue[Buffer::Bias], DataType::BF16, {m})
                                        : tensors_.adopt(tensors_.undefined());
    OptionalTensor optional{std::exchange(*extra, tensors_.undefined()),
                            type.isGrouped() || hasBias};
    OptionalTensor none;
    const void* const ofLeft = call.epilogue[Buffer::ScaleB];
    const void* const ofRight = call.epilogue[Buffer::ScaleA];
    onStream(call.stream, [&] {
      if (type.a.scale == ScaleKind::None) {
        library_.function<TorchGrouped>(GEMMTUNE_TORCH_GROUPED)(left.get(), right.get(), &optional,
                                                                &none, result.get());
      } else if (type.isGrouped()) {
        library_.function<TorchScaledGrouped>(GEMMTUNE_TORCH_SCALED_GROUPED)(
            left.get(), right.get(), dense(ofLeft, DataType::F32, {n}).get(),
            tensor(ofRight, DataType::F32, {groups, m}, {call.groups.scaleAStride, 1}).get(),
            &optional, &none, accumulatesFast_, result.get());
      } else {
        library_.function<TorchRowWise>(GEMMTUNE_TORCH_ROW_WISE)(
            left.get(), right.get(), dense(ofLeft, DataType::F32, {n, 1}).get(),
            dense(ofRight, DataType::F32, {1, m}).get(), &optional, accumulatesFast_, result.get());
      }
    });
    *extra = optional.tensor;
  }

  OwnedTensor multiplyByInt4(const ProblemType& type, const Call& call) const {
    const auto& [m, n, batch, k, a, b, c, d] = call.shape;
    const int64_t depth = type.a.blocks.depth();
    const OwnedTensor left = dense(call.b, DataType::BF16, {n, k});
    const OwnedTensor weight =
        dense(call.a, DataType::I32,
              {m / kPackedRows, k / kPackedDepth, kTorchInt4Lanes, kTorchInt4Words});
    const OwnedTensor scales = dense(call.blockScalesA.data, DataType::BF16, {k / depth, m, 2});
    OwnedTensor result(nullptr, nullptr);
    onStream(call.stream, [&] {
      auto* const kernel = library_.function<TorchInt4>(GEMMTUNE_TORCH_INT4);
      result = tensors_.adopt(kernel(left.get(), weight.get(), depth, scales.get()).tensor);
    });
    return result;
  }

  void copy(const TorchTensor* from, void* to, int64_t bytes) const {
    std::vector<std::byte> host(bytes);
    device_.read(host.data(), tensors_.viewOf(from).value().data, bytes);
    device_.write(to, host.data(), bytes);
  }

 private:
  // PyTorch's exceptions become ours, without their backtraces.
  void onStream(void* stream, const std::function<void()>& work) const {
    void* guard = nullptr;
    if (library_.function<int32_t(void*, int32_t, void**)>("aoti_torch_create_cuda_stream_guard")(
            stream, gpu_.index, &guard) != 0) {
      throw Error("PyTorch cannot use our stream");
    }
    const std::unique_ptr<void, int32_t (*)(void*)> held(
        guard, library_.function<int32_t(void*)>("aoti_torch_delete_cuda_stream_guard"));
    try {
      work();
    } catch (const std::exception& error) {
      const std::string_view text = error.what();
      throw Error("PyTorch failed: {}", text.substr(0, text.find('\n')));
    }
  }

  OwnedTensor tensor(const void* data, DataType type, const std::vector<int64_t>& sizes,
                     const std::vector<int64_t>& strides) const {
    OwnedTensor made = tensors_.around(
        {data, GEMMTUNE_F32 + static_cast<gemmtune_type>(type), sizes, strides}, gpu_);
    if (!made) throw Error("libtorch cannot make a tensor");
    return made;
  }

  OwnedTensor dense(const void* data, DataType type, const std::vector<int64_t>& sizes) const {
    std::vector<int64_t> strides(sizes.size(), 1);
    for (size_t side = sizes.size() - 1; side > 0; --side) {
      strides[side - 1] = strides[side] * sizes[side];
    }
    return tensor(data, type, sizes, strides);
  }

  OwnedTensor matrix(const void* data, Operand operand, const ProblemType& type,
                     const Shape& shape) const {
    const MatrixLayout layout = layoutOf(operand, type, shape);
    std::vector sizes{layout.columns, layout.rows};
    std::vector<int64_t> strides{layout.strides.ld, 1};
    if (operand != Operand::D && (operand == Operand::A ? type.a : type.b).transposed) {
      std::ranges::reverse(sizes);
      std::ranges::reverse(strides);
    }
    if (type.isGrouped() && !layout.isDivided) {
      sizes.insert(sizes.begin(), layout.batches);
      strides.insert(strides.begin(), layout.strides.batch);
    }
    return tensor(data, typeOf(operand, type), sizes, strides);
  }

  SharedLibrary library_;
  TorchTensors tensors_;
  Device& device_;
  TensorDevice gpu_;
  bool accumulatesFast_;
};

class TorchGemm : public Gemm {
 public:
  TorchGemm(std::shared_ptr<const TorchLibrary> torch, const ProblemType& type)
      : torch_(std::move(torch)), type_(type) {}

  int64_t workspaceBytes(const Call& /*call*/) const override { return 0; }
  void run(const Call& call) const override { torch_->multiply(type_, call); }

 private:
  std::shared_ptr<const TorchLibrary> torch_;
  ProblemType type_;
};

class TorchInt4Gemm : public AllocatingAlgorithm {
 public:
  TorchInt4Gemm(std::shared_ptr<const TorchLibrary> torch, const ProblemType& type)
      : torch_(std::move(torch)), type_(type) {}

  int64_t workspaceBytes(const Call& /*call*/) const override { return 0; }
  void run(const Call& call) const override {
    // PyTorch's allocator then gives the same memory again, and keeps it for our graphs.
    result_.reset();
    result_ = torch_->multiplyByInt4(type_, call);
  }
  void copyResultTo(const Call& call) const override {
    torch_->copy(result_.get(), call.d, call.shape.m * call.shape.n * bytesOf(type_.output));
  }

 private:
  std::shared_ptr<const TorchLibrary> torch_;
  ProblemType type_;
  mutable OwnedTensor result_{nullptr, nullptr};
};

bool torchHasInt4(const ProblemType& type, const Shape& shape) {
  using enum DataType;
  const int64_t depth = type.a.blocks.depth();
  const InputOperand weight{
      I4, BF16, true, false, ScaleKind::None, BlockScaling::of(1, depth, BF16, ZeroPoint::Offset)};
  const Shape dense = denseShape(type, shape.m, shape.n, 1, shape.k);
  return type.a == weight && type.b == InputOperand{BF16, BF16} && !type.hasEpilogue() &&
         !type.isGrouped() && shape.batch == 1 && isTorchGroupSize(depth) &&
         shape.k % std::max<int64_t>(depth, kPackedDepth) == 0 && shape.m % kPackedRows == 0 &&
         shape.a.ld == dense.a.ld && shape.b.ld == dense.b.ld && shape.d.ld == dense.d.ld;
}

// A group may have any length only where the side that groups divide is not contiguous.
bool torchHasProduct(const ProblemType& type, const Shape& shape) {
  using enum DataType;
  for (const Operand operand : {Operand::A, Operand::B, Operand::D}) {
    const MatrixLayout layout = layoutOf(operand, type, shape);
    if (layout.strides.ld % layout.elementsIn(kAlignedBytes) != 0) return false;
  }
  if (shape.batch > (type.isGrouped() ? kMostTorchGroups : 1)) return false;
  if (type.a.scale == ScaleKind::None) {
    const InputOperand plain{BF16, BF16};
    const InputOperand turned{BF16, BF16, true};
    return !type.hasEpilogue() &&
           (type.grouping == Grouping::RaggedN
                ? (type.a == plain || type.a == turned) && type.b == plain
                : type.grouping == Grouping::RaggedK && type.a == plain && type.b == turned);
  }
  const auto scaled = [](DataType element, bool transposed) {
    return InputOperand{element, element, transposed, false, ScaleKind::Vector};
  };
  const Epilogue biased{.bias = VectorSide::M, .biasTypes = {BF16}};
  if (type.a != scaled(F8, true)) return false;
  if (type.isGrouped()) {
    return type.grouping == Grouping::RaggedN && type.b == scaled(F8, false) &&
           type.epilogue == Epilogue{};
  }
  return (type.b == scaled(F8, false) || type.b == scaled(BF8, false)) &&
         (type.epilogue == Epilogue{} || type.epilogue == biased);
}

class TorchPeer : public Peer {
 public:
  explicit TorchPeer(std::shared_ptr<const TorchLibrary> torch) : torch_(std::move(torch)) {}

  std::string name() const override { return torch_->name(); }
  bool knowsFeaturesOf(const ProblemType& /*type*/) const override { return true; }

  std::vector<std::unique_ptr<Gemm>> algorithmsFor(const Case& subject) override {
    const auto& [type, shape, inputs] = subject;
    std::vector<std::unique_ptr<Gemm>> algorithms;
    if (flopsOf(shape) == 0 || type.output != DataType::BF16 || inputs.alpha != 1 ||
        readsC(inputs) || type.grouping == Grouping::PointerBatch ||
        std::max({shape.a.element, shape.b.element, shape.d.element}) != 1) {
      return algorithms;
    }
    if (torchHasInt4(type, shape)) {
      algorithms.push_back(std::make_unique<TorchInt4Gemm>(torch_, type));
    } else if (torchHasProduct(type, shape)) {
      algorithms.push_back(std::make_unique<TorchGemm>(torch_, type));
    }
    return algorithms;
  }

 private:
  std::shared_ptr<const TorchLibrary> torch_;
};

}  // namespace

bool namesTorch(const std::string& library) {
  return library == kTorchOfPython ||
         std::filesystem::path(library).filename().string().starts_with("libtorch_cuda");
}

std::unique_ptr<Peer> openTorchPeer(const std::string& library, Device& device,
                                    bool accumulatesFast) {
  return std::make_unique<TorchPeer>(std::make_shared<TorchLibrary>(
      library == kTorchOfPython ? libtorchOfPython() : library, device, accumulatesFast));
}

}  // namespace gemmtune
