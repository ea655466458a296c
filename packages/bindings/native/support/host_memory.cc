#include <algorithm>

#include "support/release_callback.h"
#include "support/support.h"
#include "values/scalar.h"
#include "values/sequence.h"

namespace cudats {
namespace {

char* ReadAddress(const Site& site, napi_value value) {
  void* const address = Read<kAddress>(site, value);
  if (!address) site.ThrowRangeError("must not be null");
  return static_cast<char*>(address);
}

}  // namespace

napi_value ReadHostMemory(napi_env env, napi_callback_info info) {
  constexpr const char* kName = "readHostMemory";
  napi_value arguments[2];
  ReadArguments(env, info, kName, 2, arguments);
  const char* const address = ReadAddress({env, kName, "address"}, arguments[0]);
  const std::span<char> target = BorrowBytes({env, kName, "target"}, arguments[1]);
  std::copy_n(address, target.size(), target.begin());
  return arguments[1];
}

napi_value WriteHostMemory(napi_env env, napi_callback_info info) {
  constexpr const char* kName = "writeHostMemory";
  napi_value arguments[2];
  ReadArguments(env, info, kName, 2, arguments);
  char* const address = ReadAddress({env, kName, "address"}, arguments[0]);
  std::ranges::copy(BorrowBytes({env, kName, "source"}, arguments[1]), address);
  return nullptr;
}

napi_value MapHostMemory(napi_env env, napi_callback_info info) {
  constexpr const char* kName = "mapHostMemory";
  napi_value arguments[3];
  ReadArguments(env, info, kName, 3, arguments);
  char* const address = ReadAddress({env, kName, "address"}, arguments[0]);
  const size_t length = Read<kSize>({env, kName, "byteLength"}, arguments[1]);
  auto* const callback = new ReleaseCallback({env, kName, "onUnmap"}, arguments[2]);
  // The finalizer belongs to the memory and not to the ArrayBuffer, so it survives a transfer.
  const auto unmapped = [](napi_env, void*, void* hint) { ReleaseCallback::Post(hint); };
  napi_value buffer;
  const napi_status status =
      napi_create_external_arraybuffer(env, address, length, unmapped, callback, &buffer);
  if (status == napi_no_external_buffers_allowed) {
    delete callback;
    return nullptr;
  }
  Check(env, status);
  return buffer;
}

napi_value AddressOf(napi_env env, napi_callback_info info) {
  napi_value array;
  ReadArguments(env, info, "addressOf", 1, &array);
  const void* const address = BorrowBytes({env, "addressOf", "array"}, array).data();
  return MakeScalar(env, kUint64, &address);
}

}  // namespace cudats
