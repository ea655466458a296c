// Bare NVRTC and nvJitLink in src/suites/compiling.ts.
#include <nvJitLink.h>
#include <nvrtc.h>

#include <algorithm>
#include <fstream>
#include <iterator>
#include <memory>
#include <vector>

#include "serve.h"

namespace {

using Texts = std::vector<const char*>;

enum class Form { kCubin, kLtoir };

std::string Read(const std::string& path) {
  std::ifstream file(path);
  return {std::istreambuf_iterator<char>(file), {}};
}

// From 12.9 on, NVRTC would answer from the driver's cache.
bool HasCache() {
  int major, minor;
  CHECK(nvrtcVersion(&major, &minor));
  return major * 100 + minor >= 1209;
}

std::string Compile(const std::string& source, Texts flags, const Texts& expressions = {},
                    Form form = Form::kCubin) {
  flags.push_back("-arch=sm_90");
  if (HasCache()) flags.push_back("--no-cache");
  nvrtcProgram program;
  CHECK(nvrtcCreateProgram(&program, source.c_str(), "program.cu", 0, nullptr, nullptr));
  for (const char* each : expressions) CHECK(nvrtcAddNameExpression(program, each));
  CHECK(nvrtcCompileProgram(program, flags.size(), flags.data()));
  const bool isCubin = form == Form::kCubin;
  size_t size;
  CHECK((isCubin ? nvrtcGetCUBINSize : nvrtcGetLTOIRSize)(program, &size));
  std::string code(size, '\0');
  CHECK((isCubin ? nvrtcGetCUBIN : nvrtcGetLTOIR)(program, code.data()));
  const char* symbol;
  for (const char* each : expressions) CHECK(nvrtcGetLoweredName(program, each, &symbol));
  CHECK(nvrtcDestroyProgram(&program));
  return code;
}

std::string Link(const std::vector<std::string>& units, nvJitLinkInputType type, Texts flags) {
  flags.push_back("-arch=sm_90");
  nvJitLinkHandle linker;
  CHECK(nvJitLinkCreate(&linker, flags.size(), flags.data()));
  for (const auto& unit : units) {
    CHECK(nvJitLinkAddData(linker, type, unit.data(), unit.size(), "program.cu"));
  }
  CHECK(nvJitLinkComplete(linker));
  size_t size;
  CHECK(nvJitLinkGetLinkedCubinSize(linker, &size));
  std::string code(size, '\0');
  CHECK(nvJitLinkGetLinkedCubin(linker, code.data()));
  CHECK(nvJitLinkDestroy(&linker));
  return code;
}

// A cubin counts if it has a section of machine code for the symbol.
Case Building(const std::string& symbol, std::function<std::string()> build) {
  const auto made = std::make_shared<std::vector<std::string>>();
  return Timed(Each([=](int) { made->push_back(build()); }), [=](int) {
    const auto count = std::count_if(made->begin(), made->end(), [&](const std::string& code) {
      return code.find(".text." + symbol) != std::string::npos;
    });
    made->clear();
    return count;
  });
}

}  // namespace

int main(int, char** arguments) {
  const auto sourceOf = [&](const std::string& name) {
    return Read(arguments[1] + ("/" + name + ".cu"));
  };
  const std::string saxpy = sourceOf("saxpy"), layers = sourceOf("layers");
  const std::string headers = std::string("-I") + arguments[2];
  const Texts instances = {"scale<float>", "scale<__half>"};
  std::vector<std::string> cubins, ltoirs;
  for (const char* name : {"caller", "callee"}) {
    cubins.push_back(Compile(sourceOf(name), {"-rdc=true"}));
    ltoirs.push_back(Compile(sourceOf(name), {"-rdc=true", "-dlto"}, {}, Form::kLtoir));
  }

  const auto compileLayers = [&] { return Compile(layers, {headers.c_str()}, instances); };
  const auto linkLto = [&] { return Link(ltoirs, NVJITLINK_INPUT_LTOIR, {"-lto", "-no-cache"}); };
  Serve({
      {"compile", Building("saxpy", [&] { return Compile(saxpy, {}); })},
      {"compileLayers", Building("_Z5scaleI6__half", compileLayers)},
      {"link", Building("saxpy", [&] { return Link(cubins, NVJITLINK_INPUT_CUBIN, {}); })},
      {"linkLto", Building("saxpy", linkLto)},
  });
}
