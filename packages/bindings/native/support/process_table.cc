#include <map>
#include <mutex>

#include "support/support.h"
#include "values/sequence.h"

namespace cudats {

napi_value UpdateProcessEntry(napi_env env, napi_callback_info info) {
  struct Table {
    std::recursive_mutex mutex;
    std::map<std::string, std::string> entries;
  };
  // Never destroyed: a worker may be here while the process exits.
  static Table& table = *new Table;

  constexpr const char* kName = "updateProcessEntry";
  napi_value arguments[2];
  ReadArguments(env, info, kName, 2, arguments);
  const std::string key = ReadText({env, kName, "key"}, arguments[0]);
  const std::lock_guard lock(table.mutex);
  const auto found = table.entries.find(key);
  const napi_value before =
      MakeText(env, found == table.entries.end() ? "" : found->second.c_str());
  napi_value result;
  Check(env, napi_call_function(env, arguments[0], arguments[1], 1, &before, &result));
  if (std::string after = ReadText({env, kName, "update's result"}, result); after.empty()) {
    table.entries.erase(key);
  } else {
    table.entries[key] = std::move(after);
  }
  return nullptr;
}

}  // namespace cudats
