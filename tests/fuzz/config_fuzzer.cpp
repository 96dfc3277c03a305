// Any bytes must give a Config whose logic can be written and parsed, or an InputError.
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "base/error.h"
#include "formats/config/read_config.h"
#include "formats/logic/logic.h"
#include "formats/yaml/parse.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace gemmtune;
  Config config;
  try {
    config = readConfigText("fuzz.yaml", {reinterpret_cast<const char*>(data), size},
                            {.allowUnknown = size % 2 == 0});
  } catch (const InputError&) {
    return 0;
  }
  const std::string name = config.logic.value_or(LogicRequest{}).scheduleName.value_or("fuzz");
  yaml::Source written;
  written.append("logic.yaml", logicText({config.dialect, name, "avx2", name, config.problems[0]}));
  yaml::parse(written);
  return 0;
}
