#include "compile/rtc.h"

#include <dlfcn.h>

#include <filesystem>
#include <memory>

#include "base/error.h"

namespace gemmtune {
namespace {

// Early in ROCm 5, hiprtc was part of the HIP runtime's library.
SharedLibrary loadHiprtc() {
  return loadRocmLibrary(
      {"libhiprtc.so.7", "libhiprtc.so.6", "libhiprtc.so.5", "libamdhip64.so.5"});
}

}  // namespace

std::string compileWithRtc(const SharedLibrary& library, const RtcNames& names,
                           const std::string& source, const std::vector<std::string>& flags) {
  const auto call = [&]<typename... Arguments>(const std::string& name, Arguments... arguments) {
    return library.function<int(Arguments...)>((names.prefix + name).c_str())(arguments...);
  };
  const auto require = [&](int result, std::string_view log = "") {
    if (result == 0) return;
    const std::string describe = names.prefix + "GetErrorString";
    throw Error("{}{}", log, library.function<const char*(int)>(describe.c_str())(result));
  };
  void* program = nullptr;
  require(call("CreateProgram", &program, source.c_str(), names.sourceFile, 0, nullptr, nullptr));
  const std::shared_ptr<void*> owner(&program, [&](void** one) { call("DestroyProgram", one); });
  const auto fetch = [&](const std::string& what) {
    size_t size = 0;
    require(call("Get" + what + "Size", program, &size));
    std::string bytes(size, '\0');
    if (size > 0) require(call("Get" + what, program, bytes.data()));
    return bytes;
  };

  std::vector<const char*> options;
  options.reserve(flags.size());
  for (const std::string& flag : flags) options.push_back(flag.c_str());
  const int result =
      call("CompileProgram", program, static_cast<int>(options.size()), options.data());
  const std::string log = fetch("ProgramLog");
  require(result, std::string_view(log).substr(0, log.find('\0')));
  return fetch(names.binary);
}

// hiprtcVersion does not tell releases apart, and the runtime's call would start the GPU. The
// library's file is named for its release.
std::string hiprtcVersionText() {
  Dl_info library{};
  dladdr(reinterpret_cast<void*>(loadHiprtc().function<int()>("hiprtcCompileProgram")), &library);
  const std::string file = std::filesystem::canonical(library.dli_fname).filename();
  const size_t suffix = file.find(".so.");
  return "hiprtc " + (suffix == std::string::npos ? file : file.substr(suffix + 4));
}

std::string compileWithHiprtc(const std::string& source, const std::vector<std::string>& flags) {
  return compileWithRtc(loadHiprtc(), {"hiprtc", "Code", "kernel.hip"}, source, flags);
}

}  // namespace gemmtune
