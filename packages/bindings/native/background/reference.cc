#include "background/reference.h"

#include "values/site.h"

namespace cudats {
namespace {

struct DeleteReferenceMessage : Message {
  explicit DeleteReferenceMessage(napi_ref reference) : reference(reference) {}
  void Receive(napi_env env, Background& background) override {
    background.DeleteReference(env, reference);
  }
  napi_ref reference;
};

struct UnrefMessage : Message {
  void Receive(napi_env env, Background& background) override { background.Unref(env); }
};

}  // namespace

Reference::Reference(napi_env env, Background& background, napi_value value)
    : background_(background.shared_from_this()),
      env_(env),
      reference_(background.CreateReference(env, value, 1)) {}

Reference::~Reference() {
  if (background_->IsOwnThread()) {
    background_->IfOpen([&] { background_->DeleteReference(env_, reference_); });
  } else {
    background_->Post(std::make_unique<DeleteReferenceMessage>(reference_));
  }
}

napi_value Reference::Value(napi_env env) const {
  napi_value value;
  Check(env, napi_get_reference_value(env, reference_, &value));
  return value;
}

KeepAlive::KeepAlive(napi_env env, Background& background)
    : background_(background.shared_from_this()) {
  background.Ref(env);
}

KeepAlive::~KeepAlive() { background_->Post(std::make_unique<UnrefMessage>()); }

}  // namespace cudats
