#include <algorithm>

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

}  // namespace cudats
