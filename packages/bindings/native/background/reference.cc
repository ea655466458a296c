#include "background/reference.h"

#include "values/site.h"

namespace cudats {
namespace {

struct DeleteReferenceMessage : Message {
  explicit DeleteReferenceMessage(napi_ref reference) : reference(reference) {}
  void Receive(napi_env env, Background&) override { napi_delete_reference(env, reference); }
  napi_ref reference;
};

struct UnrefMessage : Message {
  void Receive(napi_env env, Background& background) override { background.Unref(env); }
};

}  // namespace

Reference::Reference(napi_env env, Background& background, napi_value value)
    : background_(background.shared_from_this()), env_(env) {
  Check(env, napi_create_reference(env, value, 1, &reference_));
}

Reference::~Reference() {
  if (background_->IsOwnThread()) {
    background_->IfOpen([&] { napi_delete_reference(env_, reference_); });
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
