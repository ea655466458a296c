#include <cxxabi.h>

#include <cstdlib>
#include <memory>

#include "support/support.h"
#include "values/sequence.h"

namespace cudats {

napi_value Demangle(napi_env env, napi_callback_info info) {
  napi_value argument;
  ReadArguments(env, info, "demangle", 1, &argument);
  const std::string symbol = ReadText({env, "demangle", "symbol"}, argument);
  const std::unique_ptr<char, void (*)(void*)> name(
      ::abi::__cxa_demangle(symbol.data(), nullptr, nullptr, nullptr), std::free);
  return name ? MakeText(env, name.get()) : nullptr;
}

}  // namespace cudats
