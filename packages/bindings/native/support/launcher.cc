#include <napi.h>

#include <cstddef>
#include <memory>

#include "instance.h"
#include "support/buffer_calls.h"
#include "support/support.h"
#include "values/site.h"

namespace cudats {
namespace {

// CUDA allows 32,764 bytes of parameters, and so no more parameters than that.
constexpr size_t kCapacity = 32768;

// What 16-bit offsets reach, which leaves room for padding. And JavaScript may write the last
// parameter, however narrow, as 8 bytes.
constexpr size_t kParameterBytes = 65536 + 8;

constexpr size_t kMaxAttributes = 16;

// CUlaunchAttribute and CUlaunchConfig, which are the same in every release.
struct Attribute {
  uint64_t id;
  char value[64];
};

struct Config {
  uint32_t grid[3];
  uint32_t block[3];
  uint32_t sharedMemory;
  void* stream;
  const Attribute* attributes;
  uint32_t attributeCount;
};

// The buffer that JavaScript fills before each launch.
struct LaunchBuffer {
  struct Handles {
    void* context;
    void* stream;
    void* function;
  } handles;
  struct Shape {
    uint32_t grid[3];
    uint32_t block[3];
    uint32_t sharedMemory;
    uint32_t parameterCount;
    uint32_t attributeCount;
    uint32_t packedLength;
  } shape;
  uint16_t offsets[kCapacity];
  Attribute attributes[kMaxAttributes];
  alignas(8) char parameters[kParameterBytes];
};

struct Launcher {
  Driver driver;
  const LaunchBuffer* buffer;
  void* pointers[kCapacity];
};

napi_value Launch(napi_env env, napi_callback_info info) {
  void* data;
  Check(env, napi_get_cb_info(env, info, nullptr, nullptr, nullptr, &data));
  auto& [driver, buffer, pointers] = *static_cast<Launcher*>(data);
  const auto& [handles, shape, offsets, attributes, parameters] = *buffer;

  // The driver takes a long list much faster in one piece. These are CU_LAUNCH_PARAM's values.
  size_t packedLength = std::min<size_t>(shape.packedLength, kParameterBytes);
  void* packed[] = {reinterpret_cast<void*>(1), const_cast<char*>(parameters),
                    reinterpret_cast<void*>(2), &packedLength, nullptr};
  void** const extra = packedLength > 0 ? packed : nullptr;
  void** const each = extra ? nullptr : pointers;
  const size_t count = extra ? 0 : std::min<size_t>(shape.parameterCount, kCapacity);
  for (size_t i = 0; i < count; ++i) pointers[i] = const_cast<char*>(parameters) + offsets[i];

  const uint32_t attributeCount = std::min<uint32_t>(shape.attributeCount, kMaxAttributes);
  const int32_t status = driver.OnStream(handles.context, handles.stream, [&] {
    if (attributeCount == 0) {
      return driver.cuLaunchKernel(handles.function, shape.grid[0], shape.grid[1], shape.grid[2],
                                   shape.block[0], shape.block[1], shape.block[2],
                                   shape.sharedMemory, handles.stream, each, extra);
    }
    Config config{{shape.grid[0], shape.grid[1], shape.grid[2]},
                  {shape.block[0], shape.block[1], shape.block[2]},
                  shape.sharedMemory,
                  handles.stream,
                  attributes,
                  attributeCount};
    return driver.cuLaunchKernelEx(&config, handles.function, each, extra);
  });
  if (status) {
    const char* const call = attributeCount > 0 ? "cuLaunchKernelEx" : "cuLaunchKernel";
    Instance::Of(env).ThrowStatus(Driver::kLibrary.data(), call, status);
  }
  return nullptr;
}

}  // namespace

napi_value CreateLauncher(napi_env rawEnv, napi_callback_info) {
  const Napi::Env env(rawEnv);
  auto buffer = Napi::ArrayBuffer::New(env, sizeof(LaunchBuffer));
  auto* launcher =
      new Launcher{Instance::Of(env).driver(), static_cast<const LaunchBuffer*>(buffer.Data()), {}};

  auto result = MakeBufferCalls(buffer, launcher, {{"launch", Guarded<Launch>}});
  result["handles"] = Napi::BigUint64Array::New(env, sizeof(LaunchBuffer::Handles) / 8, buffer,
                                                offsetof(LaunchBuffer, handles));
  result["shape"] = Napi::Uint32Array::New(env, sizeof(LaunchBuffer::Shape) / 4, buffer,
                                           offsetof(LaunchBuffer, shape));
  result["attributes"] = Napi::DataView::New(env, buffer, offsetof(LaunchBuffer, attributes),
                                             sizeof(LaunchBuffer::attributes));
  result["offsets"] =
      Napi::Uint16Array::New(env, kCapacity, buffer, offsetof(LaunchBuffer, offsets));
  result["parameters"] = Napi::DataView::New(env, buffer, offsetof(LaunchBuffer, parameters),
                                             sizeof(LaunchBuffer::parameters));
  return result;
}

}  // namespace cudats
