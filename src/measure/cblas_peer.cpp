#include <fmt/core.h>
#include <strings.h>

#include <algorithm>
#include <array>
#include <climits>
#include <complex>
#include <cstdlib>
#include <optional>
#include <type_traits>

#include "base/rounding.h"
#include "base/shared_library.h"
#include "device/host.h"
#include "measure/peer.h"

namespace gemmtune {
namespace {

// These numbers are from the CBLAS standard, with 32-bit integers.
constexpr int kColumnMajor = 102;
constexpr int kPlain = 111;
constexpr int kTransposed = 112;
constexpr int kConjugateTransposed = 113;
// These numbers are from mkl_cblas.h.
constexpr int kPacked = 151;
constexpr int kMatrixA = 161;

// BLAS only works in place, so this gives a batch's D once it holds C.
template <typename Element>
Element* inPlaceOutputOf(const Call& call, int64_t batch) {
  const Shape& shape = call.shape;
  const Element* c = static_cast<const Element*>(call.c) + batch * shape.c.batch;
  Element* d = static_cast<Element*>(call.d) + batch * shape.d.batch;
  for (int64_t column = 0; c != d && column < shape.n; ++column) {
    std::copy_n(c + column * shape.c.ld, shape.m, d + column * shape.d.ld);
  }
  return d;
}

// `Input` is the type of A and B. Where it is a 16-bit float, C and the scalars are fp32.
template <typename Element, typename Input = Element>
class CblasGemm : public CpuAlgorithm {
 public:
  CblasGemm(const SharedLibrary& library, const char* name, const ProblemType& type)
      : gemm_(library.function<Function>(name)),
        transA_(transposeOf(type.a.transposed, type.a.conjugated)),
        transB_(transposeOf(type.b.transposed, type.b.conjugated)) {}

  void run(const Call& call) const override {
    if constexpr (kReal) {
      run(call, static_cast<Element>(call.alpha), static_cast<Element>(call.beta));
    } else {
      const Element alpha(std::complex(call.alpha, call.alphaImaginary));
      const Element beta(std::complex(call.beta, call.betaImaginary));
      run(call, &alpha, &beta);
    }
  }

 private:
  static constexpr bool kReal = std::is_floating_point_v<Element>;
  using Scalar = std::conditional_t<kReal, Element, const Element*>;
  using Function = void(int order, int transA, int transB, int m, int n, int k, Scalar alpha,
                        const Input* a, int lda, const Input* b, int ldb, Scalar beta, Element* c,
                        int ldc);

  static int transposeOf(bool transposed, bool conjugated) {
    if (!transposed) return kPlain;
    return conjugated && !kReal ? kConjugateTransposed : kTransposed;
  }

  void run(const Call& call, Scalar alpha, Scalar beta) const {
    const Shape& shape = call.shape;
    const auto ld = [](const Strides& strides) {
      return std::max(static_cast<int>(strides.ld), 1);
    };
    for (int64_t batch = 0; batch < shape.batch; ++batch) {
      auto* const d = inPlaceOutputOf<Element>(call, batch);
      gemm_(kColumnMajor, transA_, transB_, static_cast<int>(shape.m), static_cast<int>(shape.n),
            static_cast<int>(shape.k), alpha,
            static_cast<const Input*>(call.a) + batch * shape.a.batch, ld(shape.a),
            static_cast<const Input*>(call.b) + batch * shape.b.batch, ld(shape.b), beta, d,
            ld(shape.d));
    }
  }

  Function* gemm_;
  int transA_, transB_;
};

// Alpha goes into the packed A, unless the `Input` is a 16-bit float.
template <typename Real, typename Input = Real>
class MklPackedGemm : public CpuAlgorithm {
 public:
  MklPackedGemm(const SharedLibrary& library, const std::string& name, const Case& subject)
      : pack_(library.function<Pack>((name + "_pack").c_str())),
        compute_(library.function<Compute>((name + "_compute").c_str())),
        m_(static_cast<int>(subject.shape.m)),
        n_(static_cast<int>(subject.shape.n)),
        k_(static_cast<int>(subject.shape.k)),
        transB_(subject.type.b.transposed ? kTransposed : kPlain) {
    constexpr int64_t kPage = 4096;
    const auto size =
        library.function<size_t(int, int, int, int)>((name + "_pack_get_size").c_str());
    bytesEach_ = roundUp(static_cast<int64_t>(size(kMatrixA, m_, n_, k_)), kPage);
  }

  int64_t packedBytes(const Call& call) const override { return call.shape.batch * bytesEach_; }

  void pack(const Call& call, void* packed) const override {
    const Strides& strides = call.shape.a;
    for (int64_t batch = 0; batch < call.shape.batch; ++batch) {
      const auto packWith = [&](auto... alpha) {
        pack_(kColumnMajor, kMatrixA, kTransposed, m_, n_, k_, alpha...,
              static_cast<const Input*>(call.a) + batch * strides.batch,
              static_cast<int>(strides.ld), static_cast<char*>(packed) + batch * bytesEach_);
      };
      if constexpr (kPacksAlpha) {
        packWith(static_cast<Real>(call.alpha));
      } else {
        packWith();
      }
    }
  }

  void run(const Call& call) const override {
    const Shape& shape = call.shape;
    for (int64_t batch = 0; batch < shape.batch; ++batch) {
      auto* const d = inPlaceOutputOf<Real>(call, batch);
      const auto computeWith = [&](auto... alpha) {
        compute_(
            kColumnMajor, kPacked, transB_, m_, n_, k_, alpha...,
            static_cast<const char*>(call.a) + batch * bytesEach_, static_cast<int>(shape.a.ld),
            static_cast<const Input*>(call.b) + batch * shape.b.batch, static_cast<int>(shape.b.ld),
            static_cast<Real>(call.beta), d, static_cast<int>(shape.d.ld));
      };
      if constexpr (kPacksAlpha) {
        computeWith();
      } else {
        computeWith(static_cast<Real>(call.alpha));
      }
    }
  }

 private:
  static constexpr bool kPacksAlpha = std::is_same_v<Real, Input>;
  template <typename... Alpha>
  using PackWith = void(int order, int matrix, int trans, int m, int n, int k, Alpha...,
                        const Input* a, int lda, void* packed);
  template <typename... Alpha>
  using ComputeWith = void(int order, int transA, int transB, int m, int n, int k, Alpha...,
                           const void* a, int lda, const Input* b, int ldb, Real beta, Real* c,
                           int ldc);
  using Pack = std::conditional_t<kPacksAlpha, PackWith<Real>, PackWith<>>;
  using Compute = std::conditional_t<kPacksAlpha, ComputeWith<>, ComputeWith<Real>>;

  Pack* pack_;
  Compute* compute_;
  int m_, n_, k_, transB_;
  int64_t bytesEach_ = 0;  // of a batch
};

// Returns oneMKL's GEMM with a packed A, for a case that its plain GEMM computes. Returns null
// unless the case has a prepacked A and the library has such functions.
std::unique_ptr<Gemm> mklPackedGemmFor(const SharedLibrary& library, const Case& subject) {
  const DataType input = subject.type.a.stored;
  const std::string name = input == DataType::F32    ? "cblas_sgemm"
                           : input == DataType::F64  ? "cblas_dgemm"
                           : input == DataType::BF16 ? "cblas_gemm_bf16bf16f32"
                                                     : "cblas_gemm_f16f16f32";
  if (!subject.type.a.prepacked || flopsOf(subject) == 0 ||
      library.find((name + "_compute").c_str()) == nullptr) {
    return nullptr;
  }
  if (input == DataType::F32) return std::make_unique<MklPackedGemm<float>>(library, name, subject);
  if (input == DataType::F64)
    return std::make_unique<MklPackedGemm<double>>(library, name, subject);
  return std::make_unique<MklPackedGemm<float, uint16_t>>(library, name, subject);
}

// These are oneMKL's and OpenBLAS's additions to CBLAS.
std::unique_ptr<Gemm> mixedGemmFor(const SharedLibrary& library, const ProblemType& type) {
  for (const auto& [input, name] : {std::pair{DataType::BF16, "cblas_gemm_bf16bf16f32"},
                                    {DataType::BF16, "cblas_sbgemm"},
                                    {DataType::F16, "cblas_gemm_f16f16f32"}}) {
    if (type.a.stored == input && library.find(name) != nullptr) {
      return std::make_unique<CblasGemm<float, uint16_t>>(library, name, type);
    }
  }
  return nullptr;
}

// Returns null if the library has no function for the type.
std::unique_ptr<Gemm> gemmFor(const SharedLibrary& library, const ProblemType& type) {
  for (const DataType other : {type.b.stored, type.a.multiplied, type.b.multiplied}) {
    if ((other == DataType::TF32x3 ? DataType::F32 : other) != type.a.stored) return nullptr;
  }
  if (!isPlain(type) || type.grouping == Grouping::PointerBatch || conjugatesAlone(type)) {
    return nullptr;
  }
  if (type.a.stored != type.output) return mixedGemmFor(library, type);
  switch (type.output) {
    case DataType::F32:
      return std::make_unique<CblasGemm<float>>(library, "cblas_sgemm", type);
    case DataType::F64:
      return std::make_unique<CblasGemm<double>>(library, "cblas_dgemm", type);
    case DataType::ComplexF32:
      return std::make_unique<CblasGemm<std::complex<float>>>(library, "cblas_cgemm", type);
    case DataType::ComplexF64:
      return std::make_unique<CblasGemm<std::complex<double>>>(library, "cblas_zgemm", type);
    default:
      return nullptr;
  }
}

constexpr const char* kCoreType = "OPENBLAS_CORETYPE";

// Returns OpenBLAS's name for the kernels of this vector unit, or null if we know of none.
const char* fittingCoreType(const Target& cpu) {
  if (cpu.architecture == "avx512") return "SkylakeX";
  return cpu.architecture == "avx2" ? "Haswell" : nullptr;
}

// Returns the kernels that an OpenBLAS chose, if they leave the CPU's vector unit unused. On a CPU
// that is newer than itself it falls back to Prescott's. A name that is not listed is a later
// core's.
std::optional<std::string> narrowKernelsOf(const SharedLibrary& library, const Target& cpu) {
  constexpr const char* kCoreName = "openblas_get_corename";
  if (fittingCoreType(cpu) == nullptr || library.find(kCoreName) == nullptr) return std::nullopt;
  const std::string core = library.function<const char*()>(kCoreName)();
  std::vector narrow{"Unknown",    "Generic",     "Katmai",   "Coppermine",  "Northwood",
                     "Prescott",   "Banias",      "Atom",     "Core2",       "Penryn",
                     "Dunnington", "Nehalem",     "Athlon",   "Opteron",     "Opteron_SSE3",
                     "Barcelona",  "Nano",        "Bobcat",   "Sandybridge", "Bulldozer",
                     "Piledriver", "Steamroller", "Excavator"};
  if (cpu.architecture == "avx512") narrow.insert(narrow.end(), {"Haswell", "Zen"});
  const auto isCore = [&](const char* name) { return strcasecmp(name, core.c_str()) == 0; };
  return std::ranges::any_of(narrow, isCore) ? std::optional(core) : std::nullopt;
}

// OpenBLAS chooses its kernels as it is loaded, so it is loaded once just to see which.
SharedLibrary loadWithFittingKernels(const std::string& path, const Target& cpu) {
  std::optional<SharedLibrary> trial(std::in_place, path, SharedLibrary::Lifetime::Object);
  if (!narrowKernelsOf(*trial, cpu)) return SharedLibrary(path);
  trial.reset();
  setenv(kCoreType, fittingCoreType(cpu), 1);
  SharedLibrary library(path);
  unsetenv(kCoreType);
  return library;
}

// Nothing for another library. oneMKL chooses its threads at its first call, and takes GNU's if a
// later peer has loaded them by then. So this call also keeps it as it would be alone.
std::optional<std::string> nameOfMkl(const SharedLibrary& library, int threads) {
  constexpr const char* kVersion = "MKL_Get_Version_String";
  constexpr const char* kThreads = "MKL_Get_Max_Threads";
  constexpr std::string_view kBeforeNumber = "Version ";
  if (library.find(kVersion) == nullptr || library.find(kThreads) == nullptr) return std::nullopt;
  std::array<char, 256> text{};
  library.function<void(char*, int)>(kVersion)(text.data(), text.size() - 1);
  std::string_view version = text.data();
  const size_t label = version.find(kBeforeNumber);
  if (label == std::string_view::npos) return std::nullopt;
  version.remove_prefix(label + kBeforeNumber.size());
  std::string name =
      fmt::format("oneMKL {}", version.substr(0, version.find_first_not_of(".0123456789")));
  // That need not slow it, since it leaves out SMT siblings by choice.
  if (const int own = library.function<int()>(kThreads)(); own < threads) {
    name += fmt::format(" (on {} of {} threads)", own, threads);
  }
  return name;
}

class CblasPeer : public Peer {
 public:
  CblasPeer(std::string path, SharedLibrary library, Target cpu, int threads)
      : path_(std::move(path)),
        cpu_(std::move(cpu)),
        threads_(threads),
        library_(std::move(library)),
        mklName_(nameOfMkl(library_, threads)) {}

  // The name is shown beside every ratio, so it mentions anything that may have slowed the peer.
  std::string name() const override {
    if (mklName_) return *mklName_;
    // OpenBLAS says which version it is, and which core's kernels it chose.
    constexpr const char* kConfiguration = "openblas_get_config";
    constexpr const char* kThreads = "openblas_get_num_threads";
    const bool isOpenBlas = library_.find(kConfiguration) != nullptr;
    std::string name = isOpenBlas ? library_.function<const char*()>(kConfiguration)() : path_;
    if (const auto core = narrowKernelsOf(library_, cpu_)) {
      name += fmt::format(" (below its speed: {} kernels on an {} CPU)", *core, cpu_.architecture);
    }
    const int threads =
        library_.find(kThreads) != nullptr ? library_.function<int()>(kThreads)() : threads_;
    if (threads < threads_) {
      name += fmt::format(" (below its speed: {} of {} threads)", threads, threads_);
    }
    // These variables can also help a library that does not know the CPU, so they are reported but
    // left set.
    const char* chooser = isOpenBlas ? kCoreType : "BLIS_ARCH_TYPE";
    if (const char* choice = std::getenv(chooser)) {
      name += fmt::format(" (with {}={})", chooser, choice);
    }
    return name;
  }

  bool knowsFeaturesOf(const ProblemType& type) const override { return isDense(type); }

  std::vector<std::unique_ptr<Gemm>> algorithmsFor(const Case& subject) override {
    const Shape& shape = subject.shape;
    std::vector<std::unique_ptr<Gemm>> algorithms;
    for (const Strides& strides : {shape.a, shape.b, shape.c, shape.d}) {
      if (strides.element != 1 || std::max({strides.ld, shape.m, shape.n, shape.k}) > INT_MAX) {
        return algorithms;
      }
    }
    auto gemm = gemmFor(library_, subject.type);
    if (!gemm) return algorithms;
    if (auto packed = mklPackedGemmFor(library_, subject)) algorithms.push_back(std::move(packed));
    algorithms.push_back(std::move(gemm));
    return algorithms;
  }

 private:
  std::string path_;
  Target cpu_;
  int threads_;
  SharedLibrary library_;
  std::optional<std::string> mklName_;
};

}  // namespace

std::vector<std::string> variablesHiddenFromPeers(const Target& cpu) {
  std::vector<std::string> names{"OPENBLAS_BLOCK_FACTOR",
                                 "OPENBLAS_THREAD_TIMEOUT",
                                 "GOTO_THREAD_TIMEOUT",
                                 "OMP_THREAD_LIMIT",
                                 "OMP_DYNAMIC",
                                 "MKL_ENABLE_INSTRUCTIONS",
                                 "MKL_CBWR",
                                 "MKL_DOMAIN_NUM_THREADS",
                                 "MKL_THREADING_LAYER",
                                 "ONEDNN_MAX_CPU_ISA",
                                 "DNNL_MAX_CPU_ISA",
                                 "ONEDNN_CPU_ISA_HINTS",
                                 "DNNL_CPU_ISA_HINTS",
                                 "BLIS_JC_NT",
                                 "BLIS_PC_NT",
                                 "BLIS_IC_NT",
                                 "BLIS_JR_NT",
                                 "BLIS_IR_NT"};
  if (fittingCoreType(cpu) != nullptr) names.emplace_back(kCoreType);
  std::erase_if(names, [](const std::string& name) {
    const char* value = std::getenv(name.c_str());
    // Only oneMKL's sequential layer is hidden. The others have threads, and one of them may be the
    // only one that loads.
    return value == nullptr ||
           (name == "MKL_THREADING_LAYER" && strcasecmp(value, "sequential") != 0);
  });
  return names;
}

std::unique_ptr<Peer> openCpuPeer(const std::string& library, int threads) {
  const Target cpu = describeHost().target;
  for (const std::string& variable : variablesHiddenFromPeers(cpu)) unsetenv(variable.c_str());
  for (const char* variable :
       {"OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS", "BLIS_NUM_THREADS"}) {
    setenv(variable, std::to_string(threads).c_str(), 1);
  }
  const SharedLibrary loaded = loadWithFittingKernels(library, cpu);
  if (auto oneDnn = oneDnnIn(loaded)) return oneDnn;
  return std::make_unique<CblasPeer>(library, loaded, cpu, threads);
}

}  // namespace gemmtune
