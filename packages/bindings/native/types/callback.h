#pragma once

#include "types/field.h"

namespace cudats {

// A callback type of at most four integers and pointers, which are its words.
struct Signature {
  uint32_t userData;
  std::span<const Field* const> arguments;
  // A pointer among them that is good only until the callback returns, and how much it points to.
  Place borrowed;
  size_t borrowedSize;
  Place borrowedLength;
};

// A function that the library calls from a thread of its own. That thread only queues the call,
// which JavaScript makes on a later turn of its event loop.
class CallbackField : public Field {
 public:
  // See CallbackRole in api/roles.ts.
  enum Life : uint8_t { kQueued, kInStream, kDestructor, kRegistered, kInGraph };

  constexpr CallbackField(const char* name, Place at, Place userData, const Signature& signature,
                          Life life, Place stream)
      : Field(name),
        at_(at),
        userData_(userData),
        signature_(signature),
        life_(life),
        stream_(stream) {}
  void Write(Scope, const Site&, napi_value, char*) const override;
  napi_value Read(Scope, const char*) const override;

 private:
  void WriteNative(Scope scope, const Site& site, napi_value value, char* record) const;

  Place at_;
  Place userData_;
  const Signature& signature_;
  Life life_;
  Place stream_;
};

}  // namespace cudats
