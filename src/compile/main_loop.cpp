#include "compile/main_loop.h"

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <sstream>

#include "base/error.h"
#include "base/process.h"

namespace gemmtune {
namespace {

constexpr Seconds kLongestDisassembly{60};

bool isBranch(const std::string& instruction) {
  return instruction.starts_with("s_cbranch") || instruction.starts_with("s_branch");
}

}  // namespace

std::optional<std::string> findDisassembler() {
  const std::string_view rocm = environment("ROCM_PATH");
  const std::filesystem::path root = rocm.empty() ? "/opt/rocm" : rocm;
  for (const std::string& program : Command{"llvm-objdump-22", root / "llvm/bin/llvm-objdump",
                                            "llvm-objdump-19", "llvm-objdump"}) {
    if (!runCommand({"env", program, "--version"}, kLongestDisassembly).failure) return program;
  }
  return std::nullopt;
}

Disassembly disassemble(const std::string& disassembler, const std::filesystem::path& codeObject) {
  const CommandResult result =
      runCommand({disassembler, "-d", absolute(codeObject)}, kLongestDisassembly);
  if (result.failure) throw Error("{} failed: {}", disassembler, *result.failure);
  Disassembly code;
  std::vector<int64_t> addresses;  // since the last branch
  std::istringstream lines(result.output);
  // A line is a tab, the instruction, and a comment that starts with its address.
  for (std::string line; std::getline(lines, line);) {
    const size_t comment = line.find("// ");
    if (!line.starts_with('\t') || comment == std::string::npos) continue;
    const std::string& instruction =
        code.instructions.emplace_back(line.substr(1, line.find_last_not_of(' ', comment - 1)));
    addresses.push_back(std::strtoll(&line[comment + 3], nullptr, 16));
    if (!isBranch(instruction)) continue;
    // Its operand is a signed count of words from the next instruction.
    const auto words =
        static_cast<int16_t>(std::strtol(&instruction[instruction.find(' ')], nullptr, 10));
    const auto target = std::ranges::find(addresses, addresses.back() + 4 * (int64_t{words} + 1));
    const std::vector loop(code.instructions.end() - (addresses.end() - target),
                           code.instructions.end());
    if (std::ranges::count_if(loop, isMatrixInstruction) >
        std::ranges::count_if(code.mainLoop, isMatrixInstruction)) {
      code.mainLoop = loop;
    }
    addresses.clear();
  }
  return code;
}

bool isMatrixInstruction(const std::string& instruction) {
  return instruction.starts_with("v_mfma") || instruction.starts_with("v_wmma");
}

}  // namespace gemmtune
