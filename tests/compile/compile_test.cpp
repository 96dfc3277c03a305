// The kernel cache, and kernels for targets that cannot run here.
#include <fmt/core.h>

#include "base/cores.h"
#include "base/error.h"
#include "base/files.h"
#include "compile/background_compiler.h"
#include "compile/headers.h"
#include "compile/kernel_cache.h"
#include "measure/probes.h"
#include "support/catch.h"
#include "support/exhaustive.h"
#include "support/program.h"
#include "support/samples.h"
#include "support/sandbox.h"

namespace gemmtune::test {
namespace {

// It copies its source, which is a script for it to run first, and counts its runs beside itself.
Toolchain fakeToolchain() {
  return {.program = {newScript(R"(echo >>"$0.runs"; . "$2"; cp "$2" "$4")")},
          .flags = {"-O1"},
          .version = "fake 1"};
}

size_t runsOf(const Toolchain& fake) { return readFile(fake.program.front() + ".runs").size(); }

TEST_CASE("a kernel is compiled once for each source, prelude, flag and compiler version") {
  const auto folder = newFolder();
  Toolchain fake = fakeToolchain();
  const auto compile = [&](const std::string& source) {
    return KernelCache(fake, folder).require(source);
  };
  const CompiledKernel first = compile(": one");
  CHECK(readFile(first.binary) == ": one\n");
  CHECK(compile(": one").binary == first.binary);
  CHECK(runsOf(fake) == 1);

  std::set keys{first.key, compile(": two").key};
  for (std::string* part : {&fake.prelude, &fake.flags.front(), &fake.version}) {
    *part += " ";
    keys.insert(compile(": one").key);
  }
  CHECK(keys.size() == 5);
  CHECK(runsOf(fake) == 5);
}

TEST_CASE("the background compiler takes more sources as it goes, and skips those withdrawn") {
  const auto folder = newFolder();
  const Toolchain fake = fakeToolchain();
  const KernelCache cache(fake, folder);
  std::vector<std::string> blocking;
  while (std::ssize(blocking) < usableThreads()) {
    blocking.push_back(fmt::format("until [ -e '{}/go' ]; do sleep 0.01; done # {}",
                                   folder.string(), blocking.size()));
  }
  BackgroundCompiler background(cache);
  background.add(blocking);
  background.add({": withdrawn", ": wanted"});
  background.withdraw({": withdrawn"});
  replaceFile(folder / "go", "");
  CHECK(background.await({blocking.begin(), blocking.end()}));
  CHECK(background.await({": withdrawn", ": wanted"}));
  CHECK(runsOf(fake) == blocking.size() + 1);
  cache.require(": wanted");
  CHECK(runsOf(fake) == blocking.size() + 1);
}

TEST_CASE("a compiler's error or crash is that kernel's result, and is not cached") {
  const std::string wrong = "echo note; echo 'k.cpp: error: no such thing'; exit 1";
  const std::string crash = R"(echo half >"$4"; kill -SEGV $$)";
  const Toolchain fake = fakeToolchain();
  const KernelCache cache(fake, newFolder());
  const CompiledKernels kernels = cache.compile({wrong, crash, ": right"});
  CHECK(kernels.at(wrong).failure == "error: no such thing");
  CHECK(kernels.at(crash).failure == "Segmentation fault");
  CHECK_FALSE(exists(kernels.at(crash).binary));
  CHECK_FALSE(kernels.at(": right").failure);

  const size_t runs = runsOf(fake);
  CHECK_THROWS_WITH(cache.require(wrong), containing("fake 1") && containing("no such thing"));
  CHECK(runsOf(fake) > runs);
}

TEST_CASE("a failure of the machine or of the compiler is an error, and no kernel's result") {
  const KernelCache cache(fakeToolchain(), newFolder());
  for (const char* cause : {"No space left on device", "Disk quota exceeded"}) {
    CHECK_THROWS_WITH(cache.compile({fmt::format("echo 'as: {}'; exit 1", cause), ": right"}),
                      containing(cause));
  }
  CHECK_THROWS_WITH(cache.compile({"exit 0"}), containing("wrote no binary"));
  const KernelCache broken({.program = {newScript("echo cannot find ld; exit 1")}}, newFolder());
  CHECK_THROWS_WITH(broken.compile({": right"}), containing("empty kernel: cannot find ld"));
}

TEST_CASE("a compiler that is killed for its memory gets a second try, alone") {
  const std::string once = R"([ -e "$0.tried" ] || { touch "$0.tried"; kill -KILL $$; })";
  CHECK_FALSE(KernelCache(fakeToolchain(), newFolder()).compile({once}).at(once).failure);
  for (const char* always : {"kill -KILL $$", "echo; echo cc1plus: out of memory; exit 1"}) {
    CHECK_THROWS_WITH(KernelCache(fakeToolchain(), newFolder()).compile({always, ": right"}),
                      containing("on its own: Killed") || containing("on its own: cc1plus"));
  }
}

TEST_CASE("a damaged cache entry is compiled again, and is never read") {
  const Toolchain fake = fakeToolchain();
  const KernelCache cache(fake, newFolder());
  const CompiledKernel kernel = cache.require(": one");
  const auto index = kernel.binary.parent_path() / kernel.key;
  const std::string other = cache.require(": two").binary.extension().string().substr(1);
  for (const auto& [file, bytes] : {std::pair{kernel.binary, std::string(": onf\n")},
                                    {kernel.binary, ": o"},
                                    {kernel.binary, ""},
                                    {index, ""},
                                    {index, other},
                                    {index, std::string(100, '/')}}) {
    replaceFile(file, bytes);
    if (file == kernel.binary) CHECK_THROWS_AS(readBinary(kernel.binary), CacheChanged);
    const size_t runs = runsOf(fake);
    CHECK(readBinary(cache.require(": one").binary) == ": one\n");
    CHECK(runsOf(fake) == runs + 1);
  }
}

TEST_CASE("the cache keeps to its limit once nobody uses it, and drops the least recently used") {
  const auto folder = newFolder();
  const std::string bytes(100'000, 'x');
  const auto keyOf = [](char digit) { return std::string(32, digit); };
  replaceFile(folder / "notes.txt", bytes);
  {
    const CacheFolder other(folder, 250'000);
    {
      const CacheFolder cache(folder, 250'000);
      for (const char digit : {'1', '2', '3'}) {
        const auto age = std::chrono::hours('9' - digit);
        for (const auto& file : {cache.add(keyOf(digit), bytes), folder / keyOf(digit)}) {
          last_write_time(file, last_write_time(file) - age);
        }
      }
    }
    CHECK(other.find(keyOf('1')));
  }
  const CacheFolder cache(folder, 250'000);
  CHECK(cache.find(keyOf('1')));
  CHECK_FALSE(cache.find(keyOf('2')));
  CHECK(cache.find(keyOf('3')));
  CHECK(exists(folder / "notes.txt"));
}

// The probes, and some kernels of each family with the passes around them.
void requireKernelsCompile(const Target& target, const Toolchain& toolchain) {
  Dice dice(target.computeCapability);
  std::vector<Sample> samples;
  const auto add = [&](const Family& family, size_t kernels) {
    for (Sample& sample :
         thinnedOut(3, randomSamples(dice, family, target, {kernels, 1, 1}), kByKernel)) {
      samples.push_back(std::move(sample));
    }
  };
  add(generalFamily(), 1);
  add(familyFor({}, {}, target), 2);
  if (target.computeCapability >= 80) add(mmaFamily(), 4);
  if (target.computeCapability == 90) add(hopperFamily(), 6);
  std::set<std::string> sources;
  // The probes take longest, and are the same for all of NVIDIA's targets.
  if (isExhaustive() || target.computeCapability != 75) sources.insert(probeSource(target.backend));
  for (const Sample& sample : samples) {
    for (const Pass& pass : sample.recipe.passes) sources.insert(pass.kernel);
  }
  for (const auto& [source, kernel] : KernelCache(toolchain, newFolder()).compile(sources)) {
    INFO(target.architecture << ": " << kernel.failure.value_or("compiled") << '\n' << source);
    CHECK_FALSE(kernel.failure);
    if (kernel.failure) continue;
    const std::string binary = readFile(kernel.binary);
    CHECK(binary.starts_with("\177ELF"));
    const char* entry = source == probeSource(target.backend) ? "probe_judge" : kKernelEntry;
    CHECK(binary.find(entry) != std::string::npos);
  }
}

bool isInstalled(const std::string& program) {
  return !runCommand({"env", program, "--version"}, kHung).failure;
}

Toolchain clangWith(std::string_view prelude, Command flags) {
  flags.insert(flags.end(), {"-std=c++17", "-O2", "-Werror"});
  return {fmt::format("#include \"kernels/{}\"\n", prelude), {"clang++-19"}, std::move(flags)};
}

TEST_CASE("kernels compile with the GPU vendors' run-time compilers") {
  const Target target = Target::named(GENERATE("sm_90", "sm_75", "gfx90a"));
  Toolchain toolchain;
  try {
    toolchain = findToolchain(target, enginePath());
  } catch (const Error& error) {
    SKIP_BECAUSE(error.what());
  }
  requireKernelsCompile(target, toolchain);
}

TEST_CASE("no compiler takes an activation that has no case") {
  const Target target = Target::named(GENERATE("sm_90", "gfx90a", "plain"));
  Toolchain toolchain;
  try {
    toolchain = findToolchain(target, enginePath());
  } catch (const Error& error) {
    SKIP_BECAUSE(error.what());
  }
  std::string source(embeddedHeaders().at("kernels/common/activation.cuh"));
  const std::string_view label = "case Activation::Abs:";
  REQUIRE(source.find(label) != std::string::npos);
  source.replace(source.find(label), label.size(), "");
  CHECK_THAT(
      KernelCache(toolchain, newFolder()).compile({source}).at(source).failure.value_or("none"),
      containing("an activation has no case"));
}

TEST_CASE("kernels compile for AMD GPUs") {
  if (!isInstalled("clang++-19") || !isInstalled("ld.lld-19")) {
    SKIP_BECAUSE("clang-19 and lld-19 are not both installed");
  }
  const std::string architecture =
      GENERATE(from_range(everyNth<std::string>(3, {"gfx942", "gfx906", "gfx1100"})));
  requireKernelsCompile(Target::named(architecture),
                        clangWith("amd/prelude_hip.cuh",
                                  {"-x", "hip", "--cuda-device-only", "-nogpuinc", "-nogpulib",
                                   "--no-gpu-bundle-output", "--offload-arch=" + architecture}));
}

TEST_CASE("kernels compile for NEON") {
  if (!isInstalled("clang++-19")) SKIP_BECAUSE("clang-19 is not installed");
  requireKernelsCompile(Target::named("neon"),
                        clangWith("cpu/prelude_cpu.hpp", {"--target=aarch64-linux-gnu", "-c"}));
}

}  // namespace
}  // namespace gemmtune::test
