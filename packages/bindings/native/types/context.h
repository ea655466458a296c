#pragma once

#include <node_api.h>

#include <memory>
#include <optional>
#include <vector>

#include "types/arena.h"

namespace cudats {

class Background;

// Functions of the library being called, for our own use. Any may be null.
struct Services {
  using ParameterInfo = int32_t (*)(void* kernel, size_t index, size_t* offset, size_t* size);
  using StreamCallback = void (*)(void* stream, int32_t status, void* userData);

  ParameterInfo functionParameter;
  ParameterInfo kernelParameter;
  int32_t (*peekAtLastError)();
  int32_t (*clearLastError)();
  int32_t (*isCapturing)(void* stream, int32_t* status);
  int32_t (*addCallback)(void* stream, StreamCallback callback, void* userData, uint32_t flags);
};

// What an argument needs besides memory. It may be destroyed on any thread.
class Attachment {
 public:
  virtual ~Attachment() = default;

  // Runs on a JavaScript thread, the one that `background` belongs to, when the call is over.
  virtual void Returned(napi_env, const Background& /*background*/, bool /*succeeded*/) {}
};

// All that a call's arguments point to.
struct ArgumentStorage {
  Arena arena;
  std::vector<std::unique_ptr<Attachment>> attachments;
};

// What converting a value may need from the call that it is part of.
struct CallContext {
  napi_env env;
  Background& background;
  const Services& services;
  void* pointerModeGetter;
  bool offThread;
  ArgumentStorage storage;
  // A bit for each argument that is a HostScalar, and was given as no address.
  uint32_t hostScalars = 0;

  template <typename T, typename... Arguments>
  T& Attach(Arguments&&... arguments) {
    auto attachment = std::make_unique<T>(std::forward<Arguments>(arguments)...);
    return static_cast<T&>(*storage.attachments.emplace_back(std::move(attachment)));
  }
};

// An enumerator, or none. Not std::optional, which is stored in two parts and loaded as one word:
// that stalls the CPU on every call.
class Key {
 public:
  Key() = default;
  Key(uint32_t value) : value_(value) {}

  explicit operator bool() const { return value_ >= 0; }
  uint32_t operator*() const { return static_cast<uint32_t>(value_); }

 private:
  int64_t value_ = -1;
};

struct Scope {
  CallContext& context;
  // The enumerator that picks a union's member or an attribute's type.
  Key key{};

  napi_env env() const { return context.env; }
  char* Allocate(size_t size, size_t alignment = 1) const {
    return context.storage.arena.Allocate(size, alignment);
  }
};

}  // namespace cudats
