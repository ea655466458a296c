#include "call/call.h"

#include <cerrno>
#include <stdexcept>

#include "background/handle_thread.h"
#include "background/reference.h"
#include "call/output_arrays.h"
#include "instance.h"
#include "library.h"
#include "types/kernel_parameters.h"

namespace cudats {
namespace {

// A list of processes, say, can grow between the call that counts it and the one that fetches it.
constexpr int kMaxAttempts = 8;

}  // namespace

napi_value Call::Blocking(napi_env env, napi_callback_info info) {
  Call call(env, Arguments(env, info), false);
  call.Invoke();
  return call.Finish();
}

Call::Arguments::Arguments(napi_env env, napi_callback_info info) {
  void* data;
  size_t count = kMaxWords;
  Check(env, napi_get_cb_info(env, info, &count, values, nullptr, &data));
  binding = static_cast<const Binding*>(data);
  const Function& function = *binding->function;
  if (count != function.arguments)
    WrongArgumentCount(env, function.name, function.arguments, count);
}

Call::Call(napi_env env, const Arguments& arguments, bool offThread)
    : binding_(*arguments.binding),
      function_(*binding_.function),
      context_{
          env,
          *binding_.background,
          *binding_.services,
          binding_.pointerModeGetter,
          offThread,
          {function_.retention.action == Retention::kKeptBy ? Arena() : Arena(inlineBlock_), {}}} {
  for (const Step* step : function_.steps) {
    const auto& [name, position, written] = step->role;
    if (position < 0) continue;
    step->Take({context_}, Site(env, function_.name, name), arguments.values[position], words());
  }
  for (const Step* step : function_.steps) {
    const auto& [name, position, written] = step->role;
    step->Settle({context_}, Site(env, function_.name, name),
                 position < 0 ? nullptr : arguments.values[position], words());
  }
}

retained::Owner Call::Owner() {
  return {function_.retention.family, function_.retention.handle.Load(words())};
}

void Call::Load(const LibraryFiles& files) {
  if (!binding_.Resolve(files.Open())) throw std::runtime_error("The library lacks the function");
}

void Call::Invoke() {
  // A compiler needs more stack than a JavaScript thread has.
  if (function_.blocks == Blocks::kOnCpu && !context_.offThread) {
    const std::string_view library = binding_.library->name;
    if (library == "nvrtc" || library == "nvvm") return HandleThread().Run([&] { InvokeHere(); });
  }
  if (!function_.threadHandle) return InvokeHere();
  const auto handle = [&] { return function_.threadHandle.Load(words()); };
  const auto thread =
      function_.startsThread ? std::make_shared<HandleThread>() : HandleThread::Of(handle());
  if (!thread) return InvokeHere();
  if (function_.retention.action == Retention::kReleases) HandleThread::Assign(handle(), nullptr);
  const CallerContext caller = binding_.caller.Captured();
  thread->Run([&] {
    if (const int32_t status = caller.Within([&] { InvokeHere(); })) status_ = status;
  });
  // A handle from a failed call is only good for reading a log, and is often never destroyed. So it
  // gets no thread.
  if (function_.startsThread && status_ == 0) HandleThread::Assign(handle(), thread);
}

void Call::InvokeHere() {
  if (function_.outputArrays) return InvokeUntilItFits(*function_.outputArrays);
  if (function_.retention.action == Retention::kReleases) {
    // Taken first: once the handle is released, another thread may be given the same one.
    const retained::Owner owner = Owner();
    const retained::List released = retained::Take(owner);
    InvokeOnce();
    if (status_ != 0) retained::Add(owner, released);
    return;
  }
  InvokeOnce();
  // A failed call may make a handle all the same.
  if (function_.retention.action == Retention::kKeptBy && (status_ == 0 || Owner().handle != 0)) {
    retained_ = {std::make_shared<ArgumentStorage>(std::move(context_.storage))};
    retained::Add(Owner(), retained_);
  }
}

void Call::InvokeOnce() {
  binding_.Invoke(words_, returned_);
  if (function_.unloadsKernels) ForgetKernels();
  switch (function_.returns) {
    case Returns::kFileStatus:
      std::memcpy(&detail_, returned_ + sizeof status_, sizeof detail_);
      [[fallthrough]];
    case Returns::kStatus:
    case Returns::kQuery:
      std::memcpy(&status_, returned_, sizeof status_);
      break;
    case Returns::kByteCount: {
      int64_t count;
      std::memcpy(&count, returned_, sizeof count);
      if (count == -1) detail_ = errno;
      if (count < 0) status_ = count == -1 ? -1 : static_cast<int32_t>(-count);
      break;
    }
    default:
      break;
  }
}

void Call::InvokeUntilItFits(const OutputArrays& outputArrays) {
  Arena& arena = context_.storage.arena;
  size_t size;
  if ((status_ = outputArrays.Prepare(arena, binding_.sizer, words(), &size))) return;
  for (int attempt = 0; attempt < kMaxAttempts; ++attempt) {
    InvokeOnce();
    const bool tooSmall = status_ != 0 && status_ == binding_.library->tooSmall;
    if ((status_ != 0 && !tooSmall) || !outputArrays.Enlarge(arena, words(), tooSmall, &size))
      return;
  }
  if (status_ == 0)
    throw std::runtime_error(std::string(function_.name) + " kept asking for a larger buffer");
}

void Call::NotifyAttachments(bool succeeded) {
  if (function_.retention.action == Retention::kRefreshes) retained_ = retained::Find(Owner());
  const auto notify = [&](const ArgumentStorage& storage) {
    for (const auto& attachment : storage.attachments) {
      attachment->Returned(context_.env, context_.background, succeeded);
    }
  };
  notify(context_.storage);
  for (const auto& storage : retained_) notify(*storage);
}

napi_value Call::Outputs(bool succeeded) {
  const napi_env env = context_.env;
  napi_value outputs = nullptr;
  for (const Step* step : function_.steps) {
    const Written written = step->role.written;
    if (written != Written::kAlways &&
        written != (succeeded ? Written::kOnSuccess : Written::kOnFailure)) {
      continue;
    }
    const napi_value output = step->Result({context_}, words());
    if (succeeded && function_.outputs == 1) return output;
    if (!outputs) Check(env, napi_create_object(env, &outputs));
    Check(env, napi_set_named_property(env, outputs, step->role.name, output));
  }
  return outputs;
}

napi_value Call::Finish() {
  const napi_env env = context_.env;
  const bool isReady = status_ == 0;
  KeepAliveForCallbacks(env, context_.background);
  NotifyAttachments(isReady);
  if (!isReady && status_ != function_.notReady) {
    Instance::Of(env).ThrowStatus(binding_.library->name, function_.name, status_, detail_,
                                  Outputs(false));
    return nullptr;
  }
  switch (function_.returns) {
    case Returns::kQuery:
      return MakeScalar(env, kBool, &isReady);
    case Returns::kByteCount:
      return MakeScalar(env, kSize, returned_);
    case Returns::kValue:
      return function_.returnType->Read({context_}, returned_);
    default:
      return function_.outputs ? Outputs(true) : nullptr;
  }
}

}  // namespace cudats
