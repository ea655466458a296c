#include "types/callback.h"

#include <array>
#include <mutex>
#include <unordered_map>

#include "background/reference.h"
#include "instance.h"
#include "support/support.h"
#include "types/record.h"
#include "values/scalar.h"
#include "values/sequence.h"

namespace cudats {
namespace {

using Words = std::array<uint64_t, 4>;

struct Listener {
  Reference function;
  const Signature& signature;
  bool once;
};

// The library is given a number and never a pointer, so a call that comes too late finds nothing.
class Listeners {
 public:
  struct Entry {
    std::shared_ptr<Listener> listener;
    std::unique_ptr<KeepAlive> keepAlive;
  };

  // Never destroyed, since the driver's threads outlive static destructors.
  static Listeners& All() {
    static auto* const all = new Listeners;
    return *all;
  }

  uint64_t Add(Entry entry) {
    const std::lock_guard lock(mutex_);
    entries_.emplace(++lastId_, std::move(entry));
    return lastId_;
  }

  std::shared_ptr<Listener> Find(uint64_t id) {
    const std::lock_guard lock(mutex_);
    const auto found = entries_.find(id);
    return found == entries_.end() ? nullptr : found->second.listener;
  }

  void StopKeepingAlive(uint64_t id) {
    std::unique_ptr<KeepAlive> removed;
    const std::lock_guard lock(mutex_);
    if (const auto found = entries_.find(id); found != entries_.end()) {
      removed = std::move(found->second.keepAlive);
    }
  }

  void Remove(uint64_t id) {
    // Declared first, so that the entry is destroyed after the lock is released.
    decltype(entries_)::node_type removed;
    const std::lock_guard lock(mutex_);
    removed = entries_.extract(id);
  }

 private:
  std::mutex mutex_;
  std::unordered_map<uint64_t, Entry> entries_;
  uint64_t lastId_ = 0;
};

class Notification : public Message {
 public:
  Notification(std::shared_ptr<Listener> listener, const Words& words)
      : listener_(std::move(listener)), words_(words) {
    const Signature& signature = listener_->signature;
    const char* borrowed = signature.borrowed ? signature.borrowed.LoadPointer(record()) : nullptr;
    if (!borrowed) return;
    const Place length = signature.borrowedLength;
    copy_.assign(borrowed, length ? length.Load(record()) : signature.borrowedSize);
    signature.borrowed.StorePointer(record(), copy_.data());
  }

  void Receive(napi_env env, Background& background) override {
    const Services none{};
    CallContext context{env, background, none, nullptr, false, {Arena(), {}}};
    napi_value arguments[std::tuple_size_v<Words>], undefined;
    size_t count = 0;
    for (const Field* field : listener_->signature.arguments) {
      arguments[count++] = field->Read({context}, record());
    }
    Check(env, napi_get_undefined(env, &undefined));
    Check(env, napi_call_function(env, undefined, listener_->function.Value(env), count, arguments,
                                  nullptr));
  }

 private:
  char* record() { return reinterpret_cast<char*>(words_.data()); }

  std::shared_ptr<Listener> listener_;
  Words words_;
  std::string copy_;
};

// The C function that is passed for every callback type. Arguments that a type lacks are never
// read.
template <size_t kUserData>
void Notify(uint64_t a, uint64_t b, uint64_t c, uint64_t d) noexcept {
  const Words words{a, b, c, d};
  const std::shared_ptr<Listener> listener = Listeners::All().Find(words[kUserData]);
  if (!listener) return;
  Background& background = listener->function.background();
  background.Post(std::make_unique<Notification>(listener, words));
  background.MarkUnrefMessage();
  if (listener->once) Listeners::All().Remove(words[kUserData]);
}

void* NotifierFor(const Signature& signature) {
  constexpr decltype(&Notify<0>) kNotifiers[] = {Notify<0>, Notify<1>, Notify<2>, Notify<3>};
  return reinterpret_cast<void*>(kNotifiers[signature.userData / 8]);
}

// Removes a listener when the call's argument storage is freed, unless the listener outlives the
// call.
class Registration : public Attachment {
 public:
  Registration(uint64_t id, CallbackField::Life life, const Services& services, void* stream)
      : id_(id), life_(life), addCallback_(services.addCallback), stream_(stream) {}

  ~Registration() override {
    if (!livesOn_) Listeners::All().Remove(id_);
  }

  void Returned(napi_env, const Background&, bool succeeded) override {
    livesOn_ = succeeded && life_ != CallbackField::kRegistered;
    if (!livesOn_ || life_ != CallbackField::kInStream) return;
    // After a fault a host function is skipped, and would keep the process alive for ever. A
    // stream callback is not, so one follows it to clear up.
    const auto forget = [](void*, int32_t, void* id) {
      Listeners::All().Remove(reinterpret_cast<uint64_t>(id));
    };
    if (addCallback_(stream_, forget, reinterpret_cast<void*>(id_), 0) != 0) {
      Listeners::All().StopKeepingAlive(id_);
    }
  }

 private:
  uint64_t id_;
  CallbackField::Life life_;
  decltype(Services::addCallback) addCallback_;
  void* stream_;
  bool livesOn_ = false;
};

// A C function and its user data, for a callback that must not involve JavaScript.
constexpr ScalarType kAddressType(kAddress);
constexpr PlainField kNativeAddress("address", 0, kAddressType, {}, true);
constexpr PlainField kNativeData("userData", 8, kAddressType, {}, false);
constexpr const Field* kNativeFields[] = {&kNativeAddress, &kNativeData};
constexpr RecordType kNativeCallback("NativeCallback", 16, 8,
                                     {kNativeFields, {}, {}, {}, {}, {}, nullptr});

}  // namespace

void CallbackField::Write(Scope scope, const Site& site, napi_value value, char* record) const {
  if (TypeOf(scope.env(), value) != napi_function) return WriteNative(scope, site, value, record);
  CallContext& context = scope.context;
  void* const stream = stream_ ? stream_.LoadPointer(record) : nullptr;
  Life life = life_;
  if (int32_t capturing = 0; life == kInStream) {
    context.services.isCapturing(stream, &capturing);
    if (capturing) life = kInGraph;
  }
  const bool isPending = life == kQueued || life == kInStream;
  const uint64_t id = Listeners::All().Add({
      std::shared_ptr<Listener>(new Listener{Reference(context.env, context.background, value),
                                             signature_, isPending || life == kDestructor}),
      isPending ? std::make_unique<KeepAlive>(context.env, context.background) : nullptr,
  });
  context.Attach<Registration>(id, life, context.services, stream);
  at_.StorePointer(record, NotifierFor(signature_));
  userData_.Store(record, id);
}

void CallbackField::WriteNative(Scope scope, const Site& site, napi_value value,
                                char* record) const {
  if (TypeOf(scope.env(), value) != napi_object) site.WrongType("a function", value);
  uint64_t native[2] = {};
  kNativeCallback.Write(scope, site, value, reinterpret_cast<char*>(native));
  if (!native[0]) site.Field("address").ThrowRangeError("must not be null");
  at_.Store(record, native[0]);
  userData_.Store(record, native[1]);
}

napi_value CallbackField::Read(Scope scope, const char* record) const {
  if (at_.LoadPointer(record) == NotifierFor(signature_)) {
    const auto listener = Listeners::All().Find(userData_.Load(record));
    if (listener && &listener->function.background() == &scope.context.background) {
      return listener->function.Value(scope.env());
    }
  }
  const uint64_t native[] = {at_.Load(record), userData_.Load(record)};
  return kNativeCallback.Read(scope, reinterpret_cast<const char*>(native));
}

napi_value CreateHostFunction(napi_env env, napi_callback_info info) {
  static const Signature signature{};
  napi_value function;
  ReadArguments(env, info, "createHostFunction", 1, &function);
  if (TypeOf(env, function) != napi_function) {
    Site(env, "createHostFunction", "callback").WrongType("a function", function);
  }
  Background& background = Instance::Of(env).background();
  const uint64_t id = Listeners::All().Add({
      std::shared_ptr<Listener>(
          new Listener{Reference(env, background, function), signature, false}),
      nullptr,
  });
  const uint64_t native[] = {reinterpret_cast<uint64_t>(NotifierFor(signature)), id};
  return MakeArray(env, 2, [&](size_t i) { return MakeScalar(env, kAddress, &native[i]); });
}

napi_value DeleteHostFunction(napi_env env, napi_callback_info info) {
  napi_value id;
  ReadArguments(env, info, "deleteHostFunction", 1, &id);
  Listeners::All().Remove(Read<kUint64>({env, "deleteHostFunction", "userData"}, id));
  return nullptr;
}

}  // namespace cudats
