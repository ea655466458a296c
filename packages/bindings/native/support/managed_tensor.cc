// The lifetime of DLPack's tensors. What they describe is read and written in JavaScript.
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>

#include "support/farewell.h"
#include "support/support.h"
#include "values/scalar.h"
#include "values/sequence.h"

namespace cudats {
namespace {

// How a DLManagedTensorVersioned begins, in every version.
struct TensorHead {
  uint32_t version[2];
  void* manager;
  void (*deleter)(TensorHead*);
};

// The tensors that any environment has taken, and whether each is deleted when that one ends.
struct Taken {
  std::mutex mutex;
  std::map<TensorHead*, bool> tensors;
};

Taken& taken() {
  static auto* const only = new Taken;
  return *only;
}

void DeleteOurs(TensorHead* tensor) {
  Farewell::Send(tensor->manager);
  std::free(tensor);
}

// `first` is told whether the tensor has a clean-up hook.
void DeleteTaken(TensorHead* tensor, auto first) {
  std::unique_lock lock(taken().mutex);
  const auto entry = taken().tensors.extract(tensor);
  lock.unlock();
  if (!entry) return;
  first(entry.mapped());
  if (tensor->deleter) tensor->deleter(tensor);
}

void DeleteWithEnvironment(void* tensor) {
  DeleteTaken(static_cast<TensorHead*>(tensor), [](bool) {});
}

TensorHead* ReadTensor(napi_env env, const char* function, napi_value address) {
  return static_cast<TensorHead*>(Read<kAddress>({env, function, "address"}, address));
}

}  // namespace

napi_value CreateTensor(napi_env env, napi_callback_info info) {
  constexpr const char* kName = "createTensor";
  napi_value arguments[2];
  ReadArguments(env, info, kName, 2, arguments);
  const Site site(env, kName, "contents");
  const std::span<char> contents = BorrowBytes(site, arguments[0]);
  if (contents.size() < sizeof(TensorHead)) site.ThrowRangeError("is too short");
  auto farewell = std::make_unique<Farewell>(Site(env, kName, "onDelete"), arguments[1]);
  auto* const tensor = static_cast<TensorHead*>(std::malloc(contents.size()));
  if (!tensor) throw std::bad_alloc();
  std::memcpy(tensor, contents.data(), contents.size());
  tensor->manager = farewell.release();
  tensor->deleter = DeleteOurs;
  return MakeScalar(env, kAddress, &tensor);
}

napi_value TakeTensor(napi_env env, napi_callback_info info) {
  constexpr const char* kName = "takeTensor";
  napi_value arguments[2];
  ReadArguments(env, info, kName, 2, arguments);
  TensorHead* const tensor = ReadTensor(env, kName, arguments[0]);
  const bool hooked = Read<kBool>({env, kName, "endsWithThread"}, arguments[1]);
  const std::lock_guard lock(taken().mutex);
  const bool isNew = taken().tensors.emplace(tensor, hooked).second;
  if (isNew && hooked) Check(env, napi_add_env_cleanup_hook(env, DeleteWithEnvironment, tensor));
  return MakeScalar(env, kBool, &isNew);
}

napi_value DeleteTensor(napi_env env, napi_callback_info info) {
  napi_value address;
  ReadArguments(env, info, "deleteTensor", 1, &address);
  TensorHead* const tensor = ReadTensor(env, "deleteTensor", address);
  DeleteTaken(tensor, [&](bool hooked) {
    if (hooked) napi_remove_env_cleanup_hook(env, DeleteWithEnvironment, tensor);
  });
  return nullptr;
}

}  // namespace cudats
