// What the main loop of an AMD kernel consists of, read from its disassembly.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace gemmtune {

// Finds an llvm-objdump, from the distribution or from ROCm.
std::optional<std::string> findDisassembler();

struct Disassembly {
  // Each is a mnemonic and its operands.
  std::vector<std::string> instructions;
  // Of the loops with no other branch in them, this is the one with the most matrix instructions.
  // It is empty if none has any.
  std::vector<std::string> mainLoop;
};

// Throws Error if the disassembler fails.
Disassembly disassemble(const std::string& disassembler, const std::filesystem::path& codeObject);

bool isMatrixInstruction(const std::string& instruction);

}  // namespace gemmtune
