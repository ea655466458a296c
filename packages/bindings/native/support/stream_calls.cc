// The stream calls that core makes most often. Each switches the context itself, and reads its
// operands from a shared buffer instead of converting arguments.
#include <napi.h>

#include <chrono>
#include <cstring>

#include "background/reference.h"
#include "instance.h"
#include "support/buffer_calls.h"
#include "support/bulk_copy.h"
#include "support/support.h"
#include "system/copy.h"
#include "values/sequence.h"

namespace cudats {
namespace {

// The buffer that JavaScript fills before each call.
struct Operands {
  void* context;
  void* stream;
  void* event;
  void* device;
  char* staging;
  double nanoseconds;
  double byteLength;
  double threads;
};

struct StreamCalls {
  Driver driver;
  Operands* operands;
};

const StreamCalls& CallsOf(napi_env env, napi_callback_info info, napi_value* argument = nullptr) {
  void* data;
  size_t count = 1;
  Check(env, napi_get_cb_info(env, info, argument ? &count : nullptr, argument, nullptr, &data));
  return *static_cast<const StreamCalls*>(data);
}

napi_value Finish(napi_env env, const char* call, int32_t status) {
  if (status) Instance::Of(env).ThrowStatus(Driver::kLibrary.data(), call, status);
  return nullptr;
}

// Makes the operand current, and leaves the previous context in its place.
napi_value ExchangeContext(napi_env env, napi_callback_info info) {
  const auto& [driver, operands] = CallsOf(env, info);
  void* const wanted = operands->context;
  if (const int32_t status = driver.cuCtxGetCurrent(&operands->context)) {
    return Finish(env, "cuCtxGetCurrent", status);
  }
  if (operands->context == wanted) return nullptr;
  return Finish(env, "cuCtxSetCurrent", driver.cuCtxSetCurrent(wanted));
}

napi_value Record(napi_env env, napi_callback_info info) {
  const auto& [driver, operands] = CallsOf(env, info);
  const auto record = [&] { return driver.cuEventRecord(operands->event, operands->stream); };
  return Finish(env, "cuEventRecord", driver.OnStream(operands->context, operands->stream, record));
}

napi_value Spin(napi_env env, napi_callback_info info) {
  using Clock = std::chrono::steady_clock;
  const auto& [driver, operands] = CallsOf(env, info);
  const int32_t status = driver.Within(operands->context, [&] {
    const std::chrono::duration<double, std::nano> timeout(operands->nanoseconds);
    const auto deadline = Clock::now() + timeout;
    int32_t status;
    do status = driver.cuEventQuery(operands->event);
    while (status == Driver::kNotReady && Clock::now() < deadline);
    return status;
  });
  if (status != 0 && status != Driver::kNotReady) return Finish(env, "cuEventQuery", status);
  KeepAliveForCallbacks(env, Instance::Of(env).background());
  const bool isReached = status == 0;
  return MakeScalar(env, kBool, &isReached);
}

// The bytes of a typed array, which must still have as many as it had.
std::span<char> BytesOf(napi_env env, const char* call, napi_value array, double byteLength) {
  const Site site(env, call, "the host array");
  const std::span<char> bytes = BorrowBytes(site, array);
  if (bytes.size() < byteLength) {
    site.ThrowRangeError("has shrunk to " + std::to_string(bytes.size()) + " bytes");
  }
  return bytes.first(static_cast<size_t>(byteLength));
}

napi_value Upload(napi_env env, napi_callback_info info) {
  napi_value array;
  const auto& [driver, operands] = CallsOf(env, info, &array);
  const std::span<char> bytes = BytesOf(env, "upload", array, operands->byteLength);
  CopyOnThreads(operands->staging, bytes.data(), bytes.size(), operands->threads,
                system::CopyPastCache);
  return Finish(env, "cuMemcpyHtoDAsync", driver.Within(operands->context, [&] {
    return driver.cuMemcpyHtoDAsync(operands->device, operands->staging, bytes.size(),
                                    operands->stream);
  }));
}

napi_value Download(napi_env env, napi_callback_info info) {
  const auto& [driver, operands] = CallsOf(env, info);
  const auto size = static_cast<size_t>(operands->byteLength);
  return Finish(env, "cuMemcpyDtoHAsync", driver.Within(operands->context, [&] {
    return driver.cuMemcpyDtoHAsync(operands->staging, operands->device, size, operands->stream);
  }));
}

napi_value CopyToArray(napi_env env, napi_callback_info info) {
  napi_value array;
  const Operands* const operands = CallsOf(env, info, &array).operands;
  const std::span<char> bytes = BytesOf(env, "download", array, operands->byteLength);
  CopyOnThreads(bytes.data(), operands->staging, bytes.size(), operands->threads,
                [](char* to, const char* from, size_t size) { std::memcpy(to, from, size); });
  return nullptr;
}

}  // namespace

napi_value CreateStreamCalls(napi_env rawEnv, napi_callback_info info) {
  const Napi::Env env(rawEnv);
  const Site site(env, "createStreamCalls", "buffer");
  napi_value buffer;
  ReadArguments(env, info, "createStreamCalls", 1, &buffer);
  const std::span<char> bytes = BorrowBytes(site, buffer);
  if (bytes.size() != sizeof(Operands)) site.ThrowRangeError("has the wrong length");

  auto* calls =
      new StreamCalls{Instance::Of(env).driver(), reinterpret_cast<Operands*>(bytes.data())};
  return MakeBufferCalls(Napi::Object(env, buffer), calls,
                         {{"exchangeContext", Guarded<ExchangeContext>},
                          {"record", Guarded<Record>},
                          {"spin", Guarded<Spin>},
                          {"upload", Guarded<Upload>},
                          {"download", Guarded<Download>},
                          {"copyToArray", Guarded<CopyToArray>}});
}

}  // namespace cudats
