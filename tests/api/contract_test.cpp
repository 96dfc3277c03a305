// What the C API promises apart from right products: refusals, growing structs, the log.
#include <cfloat>
#include <cmath>
#include <fstream>
#include <nlohmann/json.hpp>
#include <set>
#include <thread>

#include "api/libraries.h"
#include "base/files.h"
#include "base/hash.h"
#include "compile/toolchain.h"
#include "formats/config/read_config.h"
#include "support/catch.h"
#include "support/program.h"
#include "support/sandbox.h"

namespace gemmtune::test {
namespace {

const Shape kTunedShape = denseShape({}, 8, 8, 1, 8);

const PackedLibrary& smallLibrary() {
  static const PackedLibrary library = [] {
    Sample sample = sampleOf(blockedFamily(), {}, {}, hostPlatform().target());
    sample.cases = {{.shape = kTunedShape}};
    return libraryOf(hostPlatform(), {sample});
  }();
  return library;
}

// Ones times ones.
struct SmallProduct {
  gemmtune_status run(const LibraryHandle& library) {
    return gemmtune_gemm(library.get(), &call, workspace.data(), workspace.size(), nullptr);
  }

  std::vector<float> ones = std::vector<float>(64, 1);
  std::vector<float> d = std::vector<float>(64, -1);
  std::vector<char> workspace = std::vector<char>(4 << 20);
  gemmtune_call call =
      publicCall({}, {.shape = kTunedShape, .a = ones.data(), .b = ones.data(), .d = d.data()});
};

void expectRefusal(gemmtune_status status, gemmtune_status expected, const std::string& words) {
  CHECK_THAT(gemmtune_last_error(), containing(words));
  CHECK(status == expected);
}

gemmtune_status tryToOpen(const std::filesystem::path& file, const char* device = nullptr) {
  const gemmtune_options options{sizeof options, device};
  gemmtune_library* library = nullptr;
  const gemmtune_status status = gemmtune_open(file.c_str(), &options, &library);
  CHECK((library != nullptr) == (status == GEMMTUNE_OK));
  gemmtune_close(library);
  return status;
}

size_t loadedCpuKernels() {
  std::set<std::string> inodes;
  std::ifstream maps("/proc/self/maps");
  for (std::string range, mode, offset, device, inode, name;
       std::getline(maps >> range >> mode >> offset >> device >> inode, name);) {
    if (name.find("gemmtune-kernel") != std::string::npos) inodes.insert(inode);
  }
  return inodes.size();
}

TEST_CASE("a missing, foreign, damaged or newer file is refused with the reason") {
  const std::string bytes = libraryBytes(smallLibrary());
  const auto file = newFolder() / "a.gtlib";
  const auto open = [&](const std::string& content) {
    std::ofstream(file, std::ios::binary) << content;
    return tryToOpen(file);
  };
  expectRefusal(tryToOpen(file), GEMMTUNE_BAD_FILE, "No such file");
  expectRefusal(tryToOpen(sandbox()), GEMMTUNE_BAD_FILE, "directory");
  CHECK(open(bytes) == GEMMTUNE_OK);
  expectRefusal(open(""), GEMMTUNE_BAD_FILE, "is not a library file");
  expectRefusal(open("- {MinimumRequiredVersion: 4.33.0}\n"), GEMMTUNE_BAD_FILE,
                "is not a library");
  for (const size_t kept : {size_t{20}, size_t{64}, bytes.size() / 2, bytes.size() - 1}) {
    expectRefusal(open(bytes.substr(0, kept)), GEMMTUNE_BAD_FILE, "is damaged");
  }
  expectRefusal(open(bytes + '\n'), GEMMTUNE_BAD_FILE, "was written with");
  for (size_t place = 0; place < bytes.size(); place += place < 80 ? 1 : 499) {
    std::string changed = bytes;
    changed[place] ^= 4;
    const bool inVersions = place >= 8 && place < 16;
    INFO("byte " << place);
    expectRefusal(open(changed), inVersions ? GEMMTUNE_TOO_NEW : GEMMTUNE_BAD_FILE,
                  inVersions ? "needs a later gemmtune" : file.string());
  }
}

TEST_CASE("a file for another device is refused with the reason") {
  PackedLibrary library = smallLibrary();
  expectRefusal(tryToOpen(fileOf(library), "cuda:0"), GEMMTUNE_WRONG_DEVICE,
                "cannot run on cuda:0");
  expectRefusal(tryToOpen(fileOf(library), "gpu"), GEMMTUNE_INVALID_ARGUMENT, "is not a device");
  for (const std::string other : {library.architecture == "neon" ? "avx2" : "neon", "sm_50"}) {
    library.architecture = other;
    expectRefusal(tryToOpen(fileOf(library)), GEMMTUNE_WRONG_DEVICE, "is for " + other);
  }
  CHECK(runsKernelsOf(Target::named("avx512"), "avx2"));
  CHECK_FALSE(runsKernelsOf(Target::named("avx2"), "avx512"));
  CHECK_FALSE(runsKernelsOf(Target::named("sm_90"), "plain"));
}

TEST_CASE("unverified kernels, and those with instructions that the CPU lacks, never run") {
  PackedLibrary library = smallLibrary();
  auto& solutions = library.problems[0].solutions;
  const auto chosen = [&] {
    return std::string(ApiGemm(openLibrary(fileOf(library)), {}).choose({kTunedShape}).solution);
  };
  CHECK(chosen() == "s0");
  solutions[0].recipe.preconditions.extension = "unheard-of";
  CHECK(chosen() == "general");
  solutions[0].recipe.preconditions.extension = "";
  solutions[0].verified = false;
  CHECK(chosen() == "general");
  solutions[1].verified = false;
  expectRefusal(tryToOpen(fileOf(library)), GEMMTUNE_UNVERIFIED, "library --verify");

  solutions[0].verified = true;
  const LibraryHandle open = openLibrary(fileOf(library));
  SmallProduct product;
  expectRefusal(gemmtune_gemm(open.get(), &product.call, nullptr, 0, nullptr), GEMMTUNE_UNVERIFIED,
                "library --verify");
  CHECK(product.d[0] == -1);
  CHECK(product.run(open) == GEMMTUNE_OK);
}

TEST_CASE("a bad call is refused with the reason, every time, and touches nothing") {
  const LibraryHandle library = openLibrary(fileOf(smallLibrary()));
  SmallProduct product;
  const gemmtune_call good = product.call;
  const auto refused = [&](const std::string& words, void (*spoil)(gemmtune_call&),
                           gemmtune_status status = GEMMTUNE_INVALID_ARGUMENT) {
    product.call = good;
    spoil(product.call);
    for (int time = 0; time < 2; ++time) expectRefusal(product.run(library), status, words);
    CHECK(product.d == std::vector<float>(64, -1));
  };
  using C = gemmtune_call;
  refused("struct_size is 0", [](C& call) { call.struct_size = 0; });
  refused("a size is negative", [](C& call) { call.k = -1; });
  refused("order is 101", [](C& call) { call.order = 101; });
  refused("a.type is 0", [](C& call) { call.a.type = 0; });
  refused("d.type is 99", [](C& call) { call.d.type = 99; });
  refused("b.op is 4", [](C& call) { call.b.op = 4; });
  refused("only A and B", [](C& call) { call.d.op = GEMMTUNE_TRANSPOSE; });
  refused("activation is 15", [](C& call) { call.activation = 15; });
  refused("imaginary", [](C& call) { call.alpha_imaginary = 1; });
  refused("A's ld is 7, but its columns have 8", [](C& call) { call.a.ld = 7; });
  refused("A's ld is 7, but its rows have 8", [](C& call) { call.order = 1, call.a.ld = 7; });
  refused("B has a negative stride", [](C& call) { call.b.ld = -8; });
  refused("overlap", [](C& call) { call.batch = 2, call.d.batch_stride = 8; });
  refused("larger than any memory", [](C& call) { call.a.ld = INT64_MAX; });
  refused("B's data is null", [](C& call) { call.b.data = nullptr; });
  refused("C's data is null", [](C& call) { call.beta = 1; });
  refused("other strides", [](C& call) { call.beta = 1, call.c = call.d, call.c.ld = 9; });
  refused(
      "has no kernel for TN fp32 x fp32 to fp32 in fp32", [](C& call) { call.a.op = 1; },
      GEMMTUNE_NO_KERNEL);
  refused("with fp32 bias along M", [](C& call) { call.bias = call.a.data; }, GEMMTUNE_NO_KERNEL);
  refused("with activation", [](C& call) { call.activation = GEMMTUNE_RELU; }, GEMMTUNE_NO_KERNEL);
  refused("It has NN fp32", [](C& call) { call.multiply_a = GEMMTUNE_TF32; }, GEMMTUNE_NO_KERNEL);
  refused(
      "It has NN fp32", [](C& call) { call.multiply_a = call.multiply_b = GEMMTUNE_TF32X3; },
      GEMMTUNE_NO_KERNEL);
  expectRefusal(gemmtune_gemm(nullptr, &good, nullptr, 0, nullptr), 1, "library is null");
  expectRefusal(gemmtune_gemm(library.get(), nullptr, nullptr, 0, nullptr), 1, "call is null");
  expectRefusal(gemmtune_workspace_bytes(library.get(), &good, nullptr), 1, "bytes is null");

  std::string inOtherThread = "unset";
  std::thread([&] { inOtherThread = gemmtune_last_error(); }).join();
  CHECK(inOtherThread.empty());
}

TEST_CASE("a scalar that the compute type cannot hold is refused, and never narrowed") {
  const LibraryHandle library = openLibrary(fileOf(smallLibrary()));
  using C = gemmtune_call;
  // A call whose scalars pass goes on to find that the file lacks its type.
  const auto isRefused = [&](gemmtune_type compute, double C::* field, double value,
                             gemmtune_activation activation = GEMMTUNE_NO_ACTIVATION) {
    SmallProduct product;
    product.call.compute_type = compute;
    product.call.a.type = compute;
    product.call.activation = activation;
    product.call.c = product.call.d;
    product.call.*field = value;
    const bool refused = product.run(library) == GEMMTUNE_INVALID_ARGUMENT;
    if (refused) CHECK_THAT(gemmtune_last_error(), containing("but the compute type is"));
    if (refused) CHECK(product.d[0] == -1);
    return refused;
  };
  struct Range {
    gemmtune_type compute;
    std::vector<double> held, lost;
  };
  for (const auto& [compute, held, lost] : std::vector<Range>{
           {GEMMTUNE_I32, {-3, INT32_MIN, INT32_MAX}, {0.5, 2.5, 0x1p31, 1e10, NAN, INFINITY}},
           {GEMMTUNE_F32,
            {0.1, 3.4028235e38, 0x1p-149, NAN, -INFINITY},
            {1e39, -1e300, 1e-44, 1e-60}},
           {GEMMTUNE_COMPLEX_F32, {0.1}, {1e39, 1e-60}},
           {GEMMTUNE_F16, {0.1, -65504, 0x1p-24, 5e-5}, {65520, 1e5, 1e-7, 1e-9}},
           {GEMMTUNE_BF16, {0.1, 1e38}, {FLT_MAX, 1e-42}},
           {GEMMTUNE_F64, {1e300, 1e-320}, {}}}) {
    for (const bool expected : {false, true}) {
      for (const double value : expected ? lost : held) {
        INFO("type " << compute << ", value " << value);
        CHECK(isRefused(compute, &C::alpha, value) == expected);
        CHECK(isRefused(compute, &C::beta, value) == expected);
        CHECK(isRefused(compute, &C::activation_p, value, GEMMTUNE_LEAKY_RELU) == expected);
        CHECK(isRefused(compute, &C::activation_q, value, GEMMTUNE_TANH) == expected);
        CHECK_FALSE(isRefused(compute, &C::activation_p, value, GEMMTUNE_RELU));
      }
    }
  }
  CHECK(isRefused(GEMMTUNE_COMPLEX_F32, &C::alpha_imaginary, 1e39));
  CHECK(isRefused(GEMMTUNE_COMPLEX_F32, &C::beta_imaginary, 1e-60));
  CHECK_FALSE(isRefused(GEMMTUNE_F32, &C::activation_q, DBL_MAX, GEMMTUNE_CLAMP));
  CHECK(isRefused(GEMMTUNE_I32, &C::activation_q, 6.5, GEMMTUNE_CLAMP));
}

TEST_CASE("tuned_only runs a fast kernel at a size that it was tuned for, and nothing else") {
  PackedLibrary packed = smallLibrary();
  packed.problems[0].entries.push_back({denseShape({}, 4, 8, 1, 8), 1, 10});
  const LibraryHandle library = openLibrary(fileOf(packed));
  SmallProduct product;
  product.call.tuned_only = 1;
  expectRefusal(gemmtune_gemm(library.get(), &product.call, nullptr, 0, nullptr),
                GEMMTUNE_NO_KERNEL, "tuned_only");
  for (const int64_t m : {4, 5}) {
    product.call.m = m;
    expectRefusal(product.run(library), GEMMTUNE_NO_KERNEL, "tuned_only");
  }
  CHECK(product.d[0] == -1);
  product.call.m = 8;
  CHECK(product.run(library) == GEMMTUNE_OK);
  // A program that was built before the field has whatever follows its struct there.
  product.call.m = 5;
  product.call.struct_size = offsetof(gemmtune_call, tuned_only);
  CHECK(product.run(library) == GEMMTUNE_OK);
}

TEST_CASE("a later release's file opens if it only adds keys to the index") {
  constexpr size_t kHeaderBytes = 64;
  const std::string bytes = libraryBytes(smallLibrary());
  uint64_t indexBytes = 0;
  std::memcpy(&indexBytes, &bytes[16], sizeof indexBytes);
  auto index = nlohmann::json::parse(bytes.substr(kHeaderBytes, indexBytes));
  index["added"] = index["problems"][0]["added"] = index["problems"][0]["solutions"][0]["added"] =
      1;
  const std::string body = index.dump() + bytes.substr(kHeaderBytes + indexBytes);
  std::string header = bytes.substr(0, kHeaderBytes - 32) + hashOf(body);
  indexBytes = index.dump().size();
  std::memcpy(&header[16], &indexBytes, sizeof indexBytes);
  SmallProduct product;
  CHECK(product.run(openLibrary(newFile("later.gtlib", header + body))) == GEMMTUNE_OK);
  CHECK(product.d == std::vector<float>(64, 8));
}

TEST_CASE("a later release's struct is taken, unless it uses a field that this one lacks") {
  const LibraryHandle library = openLibrary(fileOf(smallLibrary()));
  const SmallProduct product;
  struct {
    gemmtune_call call;
    int64_t added;
  } later{product.call, 0};
  struct {
    gemmtune_choice choice;
    int64_t added;
  } answer{{sizeof answer}, 5};
  later.call.struct_size = sizeof later;
  CHECK(gemmtune_choose(library.get(), &later.call, SIZE_MAX, &answer.choice) == GEMMTUNE_OK);
  CHECK(answer.choice.microseconds == 10);
  CHECK(answer.added == 0);
  later.added = 1;
  expectRefusal(gemmtune_choose(library.get(), &later.call, 0, &answer.choice), GEMMTUNE_TOO_NEW,
                "sets a field");

  // Programs that are already built rely on these.
  CHECK(sizeof(gemmtune_matrix) == 40);
  CHECK(offsetof(gemmtune_call, scale_d) == 376);
  CHECK(offsetof(gemmtune_options, threads) == 24);
  CHECK(offsetof(gemmtune_choice, tuned) == 32);
}

TEST_CASE("only the kernel that a call needs is loaded, and only then") {
  const size_t before = loadedCpuKernels();
  LibraryHandle library = openLibrary(fileOf(smallLibrary()));
  SmallProduct product;
  const size_t bytes = ApiGemm(library, {}).workspaceBytes({kTunedShape});
  CHECK(loadedCpuKernels() == before);
  // Any address will do for the workspace.
  CHECK(gemmtune_gemm(library.get(), &product.call, &product.workspace[3], bytes, nullptr) == 0);
  CHECK(product.d == std::vector<float>(64, 8));
  CHECK(loadedCpuKernels() == before + 1);
  library.reset();
  CHECK(loadedCpuKernels() == before);
}

TEST_CASE("choices do not depend on what was asked before") {
  const auto file = fileOf(smallLibrary());
  const ApiGemm rising(openLibrary(file), {});
  const ApiGemm falling(openLibrary(file), {});
  const auto answer = [](const ApiGemm& gemm, int size) {
    const auto choice = gemm.choose({denseShape({}, size, 301 - size, 1, size % 17 + 1)},
                                    size % 3 == 0 ? 0 : SIZE_MAX);
    return fmt::format("{} {} {}", choice.solution, choice.workspace_bytes, choice.microseconds);
  };
  std::vector<std::string> answers;
  for (int size = 1; size <= 300; ++size) answers.push_back(answer(rising, size));
  for (int size = 300; size >= 1; --size) {
    CHECK(answer(falling, size) == answers[size - 1]);
    CHECK(answer(rising, size) == answers[size - 1]);
  }
}

TEST_CASE("calls that had no entry are logged, and import reads them back") {
  const auto log = newFolder() / "untuned.csv";
  const auto file = fileOf(smallLibrary());
  for (int run = 0; run < 2; ++run) {
    const LibraryHandle library = openLibrary(file, {.untuned_log = log.c_str()});
    SmallProduct product;
    CHECK(product.run(library) == GEMMTUNE_OK);
    product.call.m = 5;
    for (int call = 0; call < 11; ++call) CHECK(product.run(library) == GEMMTUNE_OK);
    CHECK_THAT(readFile(log), containing("1,5,8,8,1,strided,N,N,8,8,8,8,"));
    CHECK_THAT(readFile(log), containing("device_kind") && containing(",cpu,"));
    // A type that the file lacks. Its column-major form is 8 x 5, TN, with the bias along M.
    product.call.order = GEMMTUNE_ROW_MAJOR;
    product.call.a.type = product.call.b.type = product.call.d.type = GEMMTUNE_BF16;
    product.call.multiply_a = product.call.multiply_b = GEMMTUNE_DEFAULT_TYPE;
    product.call.b.op = GEMMTUNE_TRANSPOSE;
    product.call.bias = product.ones.data();
    product.call.bias_side = GEMMTUNE_ALONG_N;
    product.call.activation = GEMMTUNE_GELU;
    CHECK(product.run(library) == GEMMTUNE_NO_KERNEL);
  }

  const auto config = log.parent_path() / "untuned.yaml";
  const Outcome outcome = runEngine({"import", log, "-o", config});
  INFO(outcome.err);
  REQUIRE(outcome.status == 0);
  const std::vector<Problem> problems = readConfig(config, {}).problems;
  REQUIRE(problems.size() == 2);
  for (const Problem& problem : problems) {
    const Group& group = problem.groups.at(0);
    REQUIRE(group.sizes.size() == 1);
    const bool plain = problem.type == ProblemType{};
    CHECK(describe(group.sizes[0]) == (plain ? "5x8x8" : "8x5x8"));
    CHECK(group.sizes[0].d.ld == 8);
    CHECK(group.calls.at(group.sizes[0]) == (plain ? 22 : 2));
    if (plain) continue;
    CHECK(problem.type.a.stored == DataType::BF16);
    CHECK((problem.type.a.transposed && !problem.type.b.transposed));
    CHECK((problem.type.epilogue.bias == VectorSide::M && problem.type.epilogue.activation));
  }
  CHECK_THROWS_WITH(openLibrary(file, {.untuned_log = sandbox().c_str()}),
                    containing("cannot append to"));
}

TEST_CASE("the log of untuned calls writes to no other file") {
  const auto file = fileOf(smallLibrary());
  const auto mine = newFile("mine.csv", "m,n,k\n");
  CHECK_THROWS_WITH(openLibrary(file, {.untuned_log = mine.c_str()}),
                    containing("something other"));

  const auto log = newFolder() / "untuned.csv";
  const LibraryHandle library = openLibrary(file, {.untuned_log = log.c_str()});
  SmallProduct product;
  const auto multiply = [&](int64_t m) {
    product.call.m = m;
    CHECK(product.run(library) == GEMMTUNE_OK);
  };
  rename(log, log.parent_path() / "rotated.csv");
  multiply(3);
  CHECK(readFile(log).starts_with("gemmtune_format,"));
  CHECK_THAT(readFile(log), containing("\n1,3,8,8,"));
  rename(mine, log);
  multiply(4);
  CHECK(readFile(log) == "m,n,k\n");
}

TEST_CASE("a HIP library runs on the caller's stream, and in a graph", "[hip]") {
  const auto rocm = enginePath().parent_path() / "stand-in" / "rocm7";
  if (!exists(rocm)) SKIP_BECAUSE("this build found no HIP headers");
  const char* const before = std::getenv("ROCM_PATH");
  const std::shared_ptr<void> restore(nullptr, [path = std::string(before ? before : "")](void*) {
    setenv("ROCM_PATH", path.c_str(), 1);
  });
  setenv("ROCM_PATH", rocm.c_str(), 1);
  const auto device = openDevice({Backend::Hip});
  const Target& target = device->info().target;
  const Recipe recipe = sampleOf(generalFamily(), {}, {}, target).recipe;
  const KernelCache cache(findToolchain(target, enginePath()), defaultCacheFolder());
  PackedSolution general{{.recipe = recipe}};
  general.verified = true;
  for (const Pass& pass : recipe.passes) {
    general.binaries.push_back(readFile(cache.require(pass.kernel).binary));
  }
  const LibraryHandle library =
      openLibrary(fileOf({target.architecture, "", {{{}, "", {general}}}}));
  CHECK(gemmtune_device(library.get()) == std::string("hip:0"));

  SmallProduct product;
  const Memory ones = device->allocate(256);
  const Memory d = device->allocate(256);
  device->write(ones.get(), product.ones.data(), 256);
  device->setBytes(d.get(), 0, 256);
  const ApiGemm gemm(library, {});
  const Call call{kTunedShape, ones.get(), ones.get(), d.get(), d.get(), 1, 1};
  const Replay replay = device->record([&] {
    Call queued = call;
    queued.stream = device->stream();
    gemm.run(queued);
  });
  for (int time = 0; time < 3; ++time) replay();
  device->read(product.d.data(), d.get(), 256);
  CHECK(product.d == std::vector<float>(64, 24));
}

}  // namespace
}  // namespace gemmtune::test
