// The resources that no tracked driver call makes.
#include "instance.h"
#include "support/support.h"
#include "values/scalar.h"
#include "values/sequence.h"

namespace cudats {

napi_value AddOwned(napi_env env, napi_callback_info info) {
  constexpr const char* kName = "addOwned";
  napi_value arguments[5];
  ReadArguments(env, info, kName, 5, arguments);
  Instance::Of(env).resources()->Add({
      OwnedKindNamed(ReadText({env, kName, "kind"}, arguments[0])),
      Read<kUint64>({env, kName, "handle"}, arguments[1]),
      Read<kAddress>({env, kName, "context"}, arguments[2]),
      Read<kUint64>({env, kName, "start"}, arguments[3]),
      Read<kUint64>({env, kName, "size"}, arguments[4]),
  });
  return nullptr;
}

napi_value RemoveOwned(napi_env env, napi_callback_info info) {
  constexpr const char* kName = "removeOwned";
  napi_value arguments[2];
  ReadArguments(env, info, kName, 2, arguments);
  Instance::Of(env).resources()->Remove(
      OwnedKindNamed(ReadText({env, kName, "kind"}, arguments[0])),
      Read<kUint64>({env, kName, "handle"}, arguments[1]));
  return nullptr;
}

napi_value AddressOfResources(napi_env env, napi_callback_info) {
  const void* const address = &Instance::Of(env).resources();
  return MakeScalar(env, kAddress, &address);
}

// Both majors' addons are built from this source, so each can use the other's list.
napi_value ListObjectsIn(napi_env env, napi_callback_info info) {
  napi_value argument;
  ReadArguments(env, info, "listObjectsIn", 1, &argument);
  const void* const address = Read<kAddress>({env, "listObjectsIn", "resources"}, argument);
  Instance::Of(env).ListObjectsIn(*static_cast<const std::shared_ptr<OwnedResources>*>(address));
  return nullptr;
}

}  // namespace cudats
