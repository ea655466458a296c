#include <map>
#include <memory>
#include <mutex>

#include "support/support.h"
#include "values/sequence.h"

namespace cudats {
namespace {

struct Table {
  std::recursive_mutex mutex;
  std::map<std::string, std::string> entries;
};

Table& TheTable() {
  // Never destroyed: a worker may be here while the process exits.
  static Table& table = *new Table;
  return table;
}

void EraseEntry(void* data) {
  const std::unique_ptr<std::string> key(static_cast<std::string*>(data));
  const std::lock_guard lock(TheTable().mutex);
  TheTable().entries.erase(*key);
}

}  // namespace

napi_value EndEntryWithThread(napi_env env, napi_callback_info info) {
  constexpr const char* kName = "endEntryWithThread";
  napi_value argument;
  ReadArguments(env, info, kName, 1, &argument);
  auto key = std::make_unique<std::string>(ReadText({env, kName, "key"}, argument));
  Check(env, napi_add_env_cleanup_hook(env, EraseEntry, key.get()));
  key.release();
  return nullptr;
}

napi_value UpdateProcessEntry(napi_env env, napi_callback_info info) {
  Table& table = TheTable();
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
