#include "instance.h"
#include "support/support.h"
#include "values/scalar.h"

namespace cudats {
namespace {

napi_ref ReadReference(napi_env env, napi_callback_info info, const char* function) {
  napi_value argument;
  ReadArguments(env, info, function, 1, &argument);
  return static_cast<napi_ref>(Read<kAddress>({env, function, "reference"}, argument));
}

}  // namespace

napi_value AdjustExternalMemory(napi_env env, napi_callback_info info) {
  napi_value argument;
  ReadArguments(env, info, "adjustExternalMemory", 1, &argument);
  const int64_t change = Read<kInt64>({env, "adjustExternalMemory", "change"}, argument);
  int64_t total;
  Check(env, napi_adjust_external_memory(env, change, &total));
  return nullptr;
}

napi_value ReferWeakly(napi_env env, napi_callback_info info) {
  napi_value object;
  ReadArguments(env, info, "referWeakly", 1, &object);
  const napi_ref reference = Instance::Of(env).background().CreateReference(env, object, 0);
  return MakeScalar(env, kAddress, &reference);
}

napi_value IsCollected(napi_env env, napi_callback_info info) {
  napi_value object;
  Check(env, napi_get_reference_value(env, ReadReference(env, info, "isCollected"), &object));
  const bool collected = object == nullptr;
  return MakeScalar(env, kBool, &collected);
}

napi_value DeleteReference(napi_env env, napi_callback_info info) {
  Instance::Of(env).background().DeleteReference(env, ReadReference(env, info, "deleteReference"));
  return nullptr;
}

}  // namespace cudats
