#pragma once

#include <node_api.h>

// Native services for core. Their contracts are in src/support.ts, src/support/ and src/memory.ts.
namespace cudats {

napi_value CreateStreamCalls(napi_env env, napi_callback_info info);
napi_value CreateLauncher(napi_env env, napi_callback_info info);
napi_value CreateGraphCalls(napi_env env, napi_callback_info info);
napi_value WatchEvent(napi_env env, napi_callback_info info);
napi_value UnwatchEvent(napi_env env, napi_callback_info info);
napi_value CreateHostFunction(napi_env env, napi_callback_info info);
napi_value DeleteHostFunction(napi_env env, napi_callback_info info);
napi_value Gather(napi_env env, napi_callback_info info);
napi_value Scatter(napi_env env, napi_callback_info info);
napi_value ReadHostMemory(napi_env env, napi_callback_info info);
napi_value WriteHostMemory(napi_env env, napi_callback_info info);
napi_value MapHostMemory(napi_env env, napi_callback_info info);
napi_value AddressOf(napi_env env, napi_callback_info info);
napi_value CreateTensor(napi_env env, napi_callback_info info);
napi_value TakeTensor(napi_env env, napi_callback_info info);
napi_value DeleteTensor(napi_env env, napi_callback_info info);
napi_value CreateMemoryFile(napi_env env, napi_callback_info info);
napi_value OpenDescriptor(napi_env env, napi_callback_info info);
napi_value TakeDescriptor(napi_env env, napi_callback_info info);
napi_value LockDescriptor(napi_env env, napi_callback_info info);
napi_value ReadByte(napi_env env, napi_callback_info info);
napi_value WriteByte(napi_env env, napi_callback_info info);
napi_value CloseDescriptor(napi_env env, napi_callback_info info);
napi_value AddOwned(napi_env env, napi_callback_info info);
napi_value RemoveOwned(napi_env env, napi_callback_info info);
napi_value AddressOfResources(napi_env env, napi_callback_info info);
napi_value ListObjectsIn(napi_env env, napi_callback_info info);
napi_value OpenImport(napi_env env, napi_callback_info info);
napi_value CloseImport(napi_env env, napi_callback_info info);
napi_value KeepStaging(napi_env env, napi_callback_info info);
napi_value TakeSpareStaging(napi_env env, napi_callback_info info);
napi_value FlushEndedWorkers(napi_env env, napi_callback_info info);
napi_value AdjustExternalMemory(napi_env env, napi_callback_info info);
napi_value ReferWeakly(napi_env env, napi_callback_info info);
napi_value IsCollected(napi_env env, napi_callback_info info);
napi_value DeleteReference(napi_env env, napi_callback_info info);
napi_value ClaimRecording(napi_env env, napi_callback_info info);
napi_value BeginRange(napi_env env, napi_callback_info info);
napi_value EndRange(napi_env env, napi_callback_info info);
napi_value Demangle(napi_env env, napi_callback_info info);
napi_value KeepStderrLines(napi_env env, napi_callback_info info);
napi_value LastStderrLine(napi_env env, napi_callback_info info);
napi_value MakeStdoutBlocking(napi_env env, napi_callback_info info);

// Calls the deleter of a tensor that was taken, on any thread.
void DeleteTakenTensor(void* tensor);

}  // namespace cudats
