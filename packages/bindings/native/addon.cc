#include <napi.h>

#include "call/async_call.h"
#include "call/call.h"
#include "call/call_thread.h"
#include "instance.h"
#include "library.h"
#include "support/support.h"
#include "values/sequence.h"
#include "values/site.h"

// The exports are described by `Addon` in src/addon-types.ts.
namespace cudats {
namespace {

napi_value MakeFunction(napi_env env, const char* name, napi_callback body, const void* data) {
  napi_value function;
  Check(env, napi_create_function(env, name, NAPI_AUTO_LENGTH, body, const_cast<void*>(data),
                                  &function));
  return function;
}

napi_value SetErrorFactory(napi_env env, napi_callback_info info) {
  napi_value factory;
  ReadArguments(env, info, "setErrorFactory", 1, &factory);
  Instance::Of(env).SetErrorFactory(factory);
  return nullptr;
}

LibraryFiles ReadFiles(napi_env env, const char* function, napi_value path, napi_value others) {
  LibraryFiles files{ReadText({env, function, "path"}, path), {}};
  const Site site(env, function, "dependencies");
  for (uint32_t i = 0; i < ArrayLength(site, others); ++i) {
    files.dependencies.push_back(ReadText(site.Element(i), ElementAt(env, others, i)));
  }
  return files;
}

napi_value Open(napi_env env, napi_callback_info info) {
  napi_value arguments[3];
  ReadArguments(env, info, "open", 3, arguments);
  Instance::Of(env).Open(FindLibrary(ReadText({env, "open", "library"}, arguments[0])),
                         ReadFiles(env, "open", arguments[1], arguments[2]));
  return nullptr;
}

napi_value BindUnloaded(napi_env env, napi_callback_info info) {
  constexpr const char* kName = "bindUnloaded";
  napi_value arguments[5];
  ReadArguments(env, info, kName, 5, arguments);
  const Library& library = FindLibrary(ReadText({env, kName, "library"}, arguments[0]));
  const Function* found = FindFunction(library, ReadText({env, kName, "name"}, arguments[1]));
  if (!found) return nullptr;
  const Binding* binding = Instance::Of(env).BindUnloaded(
      library, *found, Read<kBool>({env, kName, "isOwned"}, arguments[2]),
      ReadFiles(env, kName, arguments[3], arguments[4]));
  return binding ? MakeFunction(env, found->name, Guarded<CallAsync>, binding) : nullptr;
}

napi_value Bind(napi_env env, napi_callback_info info) {
  napi_value arguments[3];
  ReadArguments(env, info, "bind", 3, arguments);
  const Library& library = FindLibrary(ReadText({env, "bind", "library"}, arguments[0]));
  const Function* found = FindFunction(library, ReadText({env, "bind", "name"}, arguments[1]));
  if (!found) return Napi::Env(env).Null();
  const bool isOwned = Read<kBool>({env, "bind", "isOwned"}, arguments[2]);
  const Binding* binding = Instance::Of(env).Bind(library, *found, isOwned);
  if (!binding) return nullptr;
  const Function& function = *binding->function;
  const napi_value bound = MakeFunction(env, function.name, Guarded<Call::Blocking>, binding);
  const int32_t fastCall = Instance::Of(env).AddFastCall(*binding);
  Check(env, napi_set_named_property(env, bound, "fastCall", MakeScalar(env, kInt32, &fastCall)));
  const napi_value async = MakeFunction(env, function.name, Guarded<CallAsync>, binding);
  Check(env, napi_set_named_property(env, bound, "async", async));
  return bound;
}

Napi::Object Initialize(Napi::Env env, Napi::Object exports) {
  constexpr std::pair<const char*, napi_callback> kExports[] = {
      {"setErrorFactory", Guarded<SetErrorFactory>},
      {"open", Guarded<Open>},
      {"bind", Guarded<Bind>},
      {"bindUnloaded", Guarded<BindUnloaded>},
      {"createCallThread", Guarded<CreateCallThread>},
      {"closeCallThread", Guarded<CloseCallThread>},
      {"openFastCalls", Guarded<OpenFastCalls>},
      {"createStreamCalls", Guarded<CreateStreamCalls>},
      {"createLauncher", Guarded<CreateLauncher>},
      {"createGraphCalls", Guarded<CreateGraphCalls>},
      {"watchEvent", Guarded<WatchEvent>},
      {"unwatchEvent", Guarded<UnwatchEvent>},
      {"createHostFunction", Guarded<CreateHostFunction>},
      {"deleteHostFunction", Guarded<DeleteHostFunction>},
      {"gather", Guarded<Gather>},
      {"scatter", Guarded<Scatter>},
      {"readHostMemory", Guarded<ReadHostMemory>},
      {"writeHostMemory", Guarded<WriteHostMemory>},
      {"mapHostMemory", Guarded<MapHostMemory>},
      {"addressOf", Guarded<AddressOf>},
      {"createTensor", Guarded<CreateTensor>},
      {"takeTensor", Guarded<TakeTensor>},
      {"deleteTensor", Guarded<DeleteTensor>},
      {"createMemoryFile", Guarded<CreateMemoryFile>},
      {"openDescriptor", Guarded<OpenDescriptor>},
      {"takeDescriptor", Guarded<TakeDescriptor>},
      {"lockDescriptor", Guarded<LockDescriptor>},
      {"readByte", Guarded<ReadByte>},
      {"writeByte", Guarded<WriteByte>},
      {"closeDescriptor", Guarded<CloseDescriptor>},
      {"addOwned", Guarded<AddOwned>},
      {"removeOwned", Guarded<RemoveOwned>},
      {"ownedResources", Guarded<AddressOfResources>},
      {"listObjectsIn", Guarded<ListObjectsIn>},
      {"openImport", Guarded<OpenImport>},
      {"closeImport", Guarded<CloseImport>},
      {"keepStaging", Guarded<KeepStaging>},
      {"takeSpareStaging", Guarded<TakeSpareStaging>},
      {"flushEndedWorkers", Guarded<FlushEndedWorkers>},
      {"adjustExternalMemory", Guarded<AdjustExternalMemory>},
      {"referWeakly", Guarded<ReferWeakly>},
      {"isCollected", Guarded<IsCollected>},
      {"deleteReference", Guarded<DeleteReference>},
      {"keepStderrLines", Guarded<KeepStderrLines>},
      {"lastStderrLine", Guarded<LastStderrLine>},
      {"makeStdoutBlocking", Guarded<MakeStdoutBlocking>},
      {"claimRecording", Guarded<ClaimRecording>},
      {"beginRange", Guarded<BeginRange>},
      {"endRange", Guarded<EndRange>},
      {"demangle", Guarded<Demangle>},
  };
  try {
    Instance::Install(env);
    for (const auto& [name, body] : kExports) {
      Check(env,
            napi_set_named_property(env, exports, name, MakeFunction(env, name, body, nullptr)));
    }
  } catch (...) {
    RethrowToJavaScript(env);
  }
  return exports;
}

}  // namespace
}  // namespace cudats

using cudats::Initialize;
NODE_API_MODULE(cuda, Initialize)
