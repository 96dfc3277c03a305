#include "emulator/emulator.h"

#include <cstring>
#include <fstream>
#include <map>
#include <nlohmann/json.hpp>
#include <utility>

#include "base/error.h"
#include "base/rounding.h"
#include "gemm/kernel_arguments.h"
#include "simulator/matrix_units.h"
#include "support/numbers.h"
#include "support/peers.h"
#include "support/program.h"

namespace gemmtune::test {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;

constexpr int64_t kEmulatedBytes = 256 << 20;

// Each element's lane and place in it, by block, then line, and then K or column.
json placesOf(const MatrixUnitInstruction& one) {
  json inputs = json::array();
  json sums = json::array();
  json nibbles = json::array();
  for (int block = 0; block < one.blocks; ++block) {
    for (int line = 0; line < one.side; ++line) {
      for (int k = 0; k < one.depth; ++k) {
        const auto [lane, element] = one.holderOfInput(block, line, k, 0);
        inputs.push_back({lane, element});
        if (!one.builtin.ends_with("f8f6f4")) continue;
        nibbles.push_back({one.holderOfFp4(line, k).lane, one.holderOfFp4(line, k).element});
      }
      for (int column = 0; column < one.side; ++column) {
        const auto [lane, element] = one.holderOfSum(block, line, column);
        sums.push_back({lane, element});
      }
    }
  }
  return {{"a", nameOf(one.a)}, {"b", nameOf(one.b)}, {"sum", nameOf(one.sum)},
          {"side", one.side},   {"depth", one.depth}, {"inputs", inputs},
          {"sums", sums},       {"nibbles", nibbles}};
}

// One for all devices, since it compiles each kind of instruction when it first meets it. Device
// memory is a file that it maps.
class Emulator {
 public:
  static Emulator& instance() {
    static Emulator emulator;
    return emulator;
  }

  Memory allocate(int64_t bytes) {
    if (!process_) start();
    const int64_t end =
        allocations_.empty() ? 0 : allocations_.rbegin()->first + allocations_.rbegin()->second;
    const int64_t first = roundUp(end + 1, 4096);
    if (first + bytes > kEmulatedBytes) throw Error("the emulator's memory is full");
    allocations_[first] = bytes;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): only the emulator follows the pointer.
    return {reinterpret_cast<std::byte*>(base_ + first),
            [this, first](std::byte* /*memory*/) { allocations_.erase(first); }};
  }

  void write(void* memory, const void* host, int64_t bytes) {
    file_.seekp(offsetOf(memory)).write(static_cast<const char*>(host), bytes).flush();
  }

  void read(void* host, const void* memory, int64_t bytes) {
    file_.seekg(offsetOf(memory)).read(static_cast<char*>(host), bytes);
  }

  void launch(json request) {
    request["allocations"] = allocations_;
    process_->writeLine(request.dump());
    const json reply = nextReply();
    if (reply.contains("fault")) throw Error("{}", reply["fault"].get<std::string>());
    for (const json& name : reply.at("matrix_instructions")) matrixInstructions.insert(name);
  }

  void describe(const std::string& architecture) {
    json instructions = json::object();
    for (const MatrixUnitInstruction& one : matrixUnitInstructions()) {
      if (one.architecture == architecture) instructions[one.mnemonic] = placesOf(one);
    }
    replaceFile(folder_ / (architecture + ".json"), instructions.dump());
  }

  std::set<std::string> matrixInstructions;

 private:
  Emulator() {
    const CommandResult unpacked = runCommand(
        {"tar", "-xf", referenceFolder() / "peers" / "tinygrad.tar.xz", "-C", folder_}, kHung);
    if (unpacked.failure) throw Error("cannot unpack tinygrad: {}", unpacked.output);
    const fs::path memory = folder_ / "memory";
    replaceFile(memory, "");
    resize_file(memory, kEmulatedBytes);
    file_.exceptions(std::ios::failbit | std::ios::badbit);
    file_.open(memory, std::ios::in | std::ios::out | std::ios::binary);
  }

  void start() {
    process_.emplace(Command{"env", "PYTHONPATH=" + (folder_ / "tinygrad").string(), "CC=clang-22",
                             "CACHEDB=" + (defaultCacheFolder() / "tinygrad.db").string(), python(),
                             "-B", "tests/emulator/serve.py", folder_},
                     ChildProcess::Errors::Inherit);
    base_ = nextReply().at("base");
  }

  json nextReply() {
    std::string line;
    if (process_->readLine(line, kHung) != ChildProcess::Event::Line) {
      process_.reset();  // the next case starts another
      throw Error("the emulator does not answer");
    }
    return json::parse(line);
  }

  int64_t offsetOf(const void* memory) const { return reinterpret_cast<intptr_t>(memory) - base_; }

  fs::path folder_ = newFolder();
  std::fstream file_;
  std::optional<ChildProcess> process_;
  intptr_t base_ = 0;
  std::map<int64_t, int64_t> allocations_;  // bytes, by offset
};

class EmulatedKernel : public LoadedKernel {
 public:
  explicit EmulatedKernel(json request) : request_(std::move(request)) {}

  void launch(const Grid& grid, const void* arguments, void* /*stream*/) const override {
    const auto* bytes = static_cast<const unsigned char*>(arguments);
    json request = request_;
    request["groups"] = grid.blocks;
    request["arguments"] = std::vector(bytes, bytes + sizeof(KernelArguments));
    Emulator::instance().launch(std::move(request));
  }

 private:
  json request_;
};

class EmulatedDevice : public Device {
 public:
  explicit EmulatedDevice(const Target& target) : info_{.target = target, .units = 2} {
    emulator_.describe(target.architecture);
  }

  const DeviceInfo& info() const override { return info_; }
  void* stream() const override { return nullptr; }
  Memory allocate(int64_t bytes) override { return emulator_.allocate(bytes); }
  void setBytes(void* memory, uint8_t value, int64_t bytes) override {
    write(memory, std::vector(bytes, value).data(), bytes);
  }
  void write(void* memory, const void* host, int64_t bytes) override {
    emulator_.write(memory, host, bytes);
  }
  void read(void* host, const void* memory, int64_t bytes) override {
    emulator_.read(host, memory, bytes);
  }
  std::unique_ptr<LoadedKernel> load(std::string_view binary, const char* entry,
                                     BlockShape shape) override {
    return std::make_unique<EmulatedKernel>(json{{"architecture", info_.target.architecture},
                                                 {"code_object", newFile("kernel.co", binary)},
                                                 {"entry", entry},
                                                 {"lanes", shape.threads},
                                                 {"lds_bytes", shape.sharedBytes}});
  }
  Replay record(std::function<void()> /*work*/) override {
    throw Error("the emulator cannot time a kernel");
  }

 private:
  Emulator& emulator_ = Emulator::instance();
  DeviceInfo info_;
};

}  // namespace

Platform emulatedPlatform(std::string_view architecture) {
  return Platform::on(std::make_unique<EmulatedDevice>(Target::named(architecture)));
}

std::set<std::string> takeEmulatedMatrixInstructions() {
  return std::exchange(Emulator::instance().matrixInstructions, {});
}

}  // namespace gemmtune::test
