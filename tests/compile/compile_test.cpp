// The kernel cache, and kernels for targets that cannot run here.
#include <fmt/core.h>

#include "base/error.h"
#include "base/files.h"
#include "compile/kernel_cache.h"
#include "measure/probes.h"
#include "support/catch.h"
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

TEST_CASE("a compiler's error or crash is that kernel's result, and is not cached") {
  const std::string wrong = "echo note; echo 'k.cpp: error: no such thing'; exit 1";
  const std::string crash = R"(echo half >"$4"; kill -KILL $$)";
  const Toolchain fake = fakeToolchain();
  const KernelCache cache(fake, newFolder());
  const CompiledKernels kernels = cache.compile({wrong, crash, ": right"});
  CHECK(kernels.at(wrong).failure == "error: no such thing");
  CHECK(kernels.at(crash).failure == "Killed");
  CHECK_FALSE(exists(kernels.at(crash).binary));
  CHECK_FALSE(kernels.at(": right").failure);

  cache.compile({wrong, crash, ": right"});
  CHECK(runsOf(fake) == 5);
  CHECK_THROWS_WITH(cache.require(wrong), containing("fake 1") && containing("no such thing"));
}

// The probes, and some kernels of each family with the passes around them.
void requireKernelsCompile(const Target& target, const Toolchain& toolchain) {
  Dice dice(target.computeCapability);
  std::vector<Sample> samples;
  const auto add = [&](const Family& family, size_t kernels) {
    for (Sample& sample : randomSamples(dice, family, target, {kernels, 1, 1})) {
      samples.push_back(std::move(sample));
    }
  };
  add(generalFamily(), 1);
  add(familyFor({}, {}, target), 2);
  if (target.computeCapability >= 80) add(mmaFamily(), 4);
  if (target.computeCapability == 90) add(hopperFamily(), 6);
  std::set sources{probeSource(target.backend)};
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
  return {fmt::format("#include \"kernels/source/prelude_{}.h\"\n", prelude),
          {"clang++-19"},
          std::move(flags)};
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

TEST_CASE("kernels compile for AMD GPUs") {
  if (!isInstalled("clang++-19") || !isInstalled("ld.lld-19")) {
    SKIP_BECAUSE("clang-19 and lld-19 are not both installed");
  }
  const std::string architecture = GENERATE("gfx906", "gfx942", "gfx1100");
  requireKernelsCompile(
      Target::named(architecture),
      clangWith("hip", {"-x", "hip", "--cuda-device-only", "-nogpuinc", "-nogpulib",
                        "--no-gpu-bundle-output", "--offload-arch=" + architecture}));
}

TEST_CASE("kernels compile for NEON") {
  if (!isInstalled("clang++-19")) SKIP_BECAUSE("clang-19 is not installed");
  requireKernelsCompile(Target::named("neon"),
                        clangWith("cpu", {"--target=aarch64-linux-gnu", "-c"}));
}

}  // namespace
}  // namespace gemmtune::test
