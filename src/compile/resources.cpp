#include "compile/resources.h"

#include <elf.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "base/error.h"
#include "base/rounding.h"
#include "gemm/architecture.h"
#include "gemm/recipe.h"

namespace gemmtune {
namespace {

using Sections = std::map<std::string, Elf64_Shdr>;

std::string_view slice(std::string_view bytes, uint64_t start, uint64_t size) {
  if (start > bytes.size() || size > bytes.size() - start) throw Error("the binary is cut short");
  return bytes.substr(start, size);
}

template <typename T>
T readAt(std::string_view bytes, uint64_t start) {
  T value{};
  slice(bytes, start, sizeof value).copy(reinterpret_cast<char*>(&value), sizeof value);
  return value;
}

std::string_view contentOf(std::string_view binary, const Elf64_Shdr& section) {
  return slice(binary, section.sh_offset, section.sh_size);
}

std::string nameAt(std::string_view names, uint64_t start) {
  return std::string(slice(names, start, names.find('\0', start) - start));
}

Sections sectionsOf(std::string_view binary) {
  const auto header = readAt<Elf64_Ehdr>(binary, 0);
  const auto section = [&](int index) {
    return readAt<Elf64_Shdr>(binary, header.e_shoff + index * sizeof(Elf64_Shdr));
  };
  const std::string_view names = contentOf(binary, section(header.e_shstrndx));
  Sections sections;
  for (int index = 0; index < header.e_shnum; ++index) {
    sections[nameAt(names, section(index).sh_name)] = section(index);
  }
  return sections;
}

// The note NT_AMDGPU_METADATA is MessagePack.
Resources amdResources(std::string_view binary, std::string_view entry) {
  constexpr Elf64_Word kMetadata = 32;
  const std::string_view notes = contentOf(binary, sectionsOf(binary)[".note"]);
  for (uint64_t at = 0; at < notes.size();) {
    const auto note = readAt<Elf64_Nhdr>(notes, at);
    const uint64_t body = at + sizeof note + roundUp(note.n_namesz, 4);
    at = body + roundUp(note.n_descsz, 4);
    if (note.n_type != kMetadata) continue;
    auto metadata = nlohmann::json::from_msgpack(slice(notes, body, note.n_descsz));
    for (const auto& kernel : metadata["amdhsa.kernels"]) {
      if (kernel.value(".name", "") != entry) continue;
      return {.registers = kernel.at(".vgpr_count"),
              .scalarRegisters = kernel.at(".sgpr_count"),
              .spilledRegisters = kernel.value(".vgpr_spill_count", 0),
              .scratchBytes = kernel.at(".private_segment_fixed_size"),
              .sharedBytes = kernel.at(".group_segment_fixed_size"),
              .waveSize = kernel.at(".wavefront_size")};
    }
  }
  throw Error("the code object does not describe a kernel {}", entry);
}

// The section .nv.info is a list of attributes. Those of a function start with its symbol's number.
Resources nvidiaResources(std::string_view binary, std::string_view entry) {
  struct Attribute {
    uint8_t format, kind;
    uint16_t size;
  };
  constexpr uint8_t kSizedFormat = 4;
  constexpr uint8_t kFrameSize = 0x11;
  constexpr uint8_t kRegisterCount = 0x2f;
  Sections sections = sectionsOf(binary);
  const std::string_view attributes = contentOf(binary, sections[".nv.info"]);
  const auto nameOfSymbol = [&](uint32_t number) {
    const auto symbol =
        readAt<Elf64_Sym>(contentOf(binary, sections[".symtab"]), number * sizeof(Elf64_Sym));
    return nameAt(contentOf(binary, sections[".strtab"]), symbol.st_name);
  };
  Resources resources;
  for (uint64_t at = 0; at < attributes.size();) {
    const auto [format, kind, size] = readAt<Attribute>(attributes, at);
    at += sizeof(Attribute);
    if (format != kSizedFormat) continue;
    if ((kind == kFrameSize || kind == kRegisterCount) &&
        nameOfSymbol(readAt<uint32_t>(attributes, at)) == entry) {
      (kind == kFrameSize ? resources.scratchBytes : resources.registers) =
          readAt<int32_t>(attributes, at + 4);
    }
    at += size;
  }
  if (resources.registers == 0) throw Error("the cubin does not describe a kernel {}", entry);
  resources.sharedBytes = static_cast<int>(sections[fmt::format(".nv.shared.{}", entry)].sh_size);
  return resources;
}

// A unit has four SIMDs. Registers are counted per thread of one of them.
struct Unit {
  int registers, registerStep, wavesPerSimd, sharedBytes;
};

Unit unitOf(const Target& target, int waveSize) {
  if (target.backend == Backend::Cuda) {
    const int reserved = target.has(NvidiaFeature::ReservedShared) ? kReservedSharedBytes : 0;
    return {kRegistersPerUnit / 128, 8, target.maxThreadsPerUnit / 128,
            target.maxSharedBytes + reserved};
  }
  const AmdSimd simd = amdArchitecture(target.architecture).value().simd;
  if (simd.waveSize == 64) {
    return {simd.registers, simd.registerGranule, simd.waves, target.maxSharedBytes};
  }
  // RDNA's unit is a workgroup processor, with two compute units' LDS. It can also run waves of 64.
  const int halves = waveSize / simd.waveSize;
  return {simd.registers / halves, simd.registerGranule / halves, simd.waves,
          2 * target.maxSharedBytes};
}

}  // namespace

Resources resourcesOf(std::string_view binary, std::string_view entry) {
  const int machine = binary.starts_with(ELFMAG) ? readAt<Elf64_Ehdr>(binary, 0).e_machine : 0;
  if (machine == EM_AMDGPU) return amdResources(binary, entry);
  if (machine == EM_CUDA) return nvidiaResources(binary, entry);
  throw Error("the binary is neither an AMD code object nor a cubin");
}

int residentBlocks(const Resources& resources, int threads, int launchSharedBytes,
                   const Target& target) {
  const Unit unit = unitOf(target, resources.waveSize);
  const int64_t registers = roundUp(std::max(resources.registers, 1), unit.registerStep);
  const int64_t waves = 4 * std::min<int64_t>(unit.wavesPerSimd, unit.registers / registers);
  // NVIDIA's driver keeps for itself, in each block, what a lone block cannot have.
  const int reserved =
      target.backend == Backend::Cuda ? unit.sharedBytes - target.maxSharedBytes : 0;
  const int shared = std::max(resources.sharedBytes, reserved) + launchSharedBytes;
  return static_cast<int>(std::min<int64_t>(waves / ceilDiv(threads, resources.waveSize),
                                            unit.sharedBytes / std::max(shared, 1)));
}

}  // namespace gemmtune
