// Calls any function of EGL or OpenGL whose parameters are all integers and pointers.
#include <dlfcn.h>
#include <napi.h>

#include <array>
#include <cstdint>
#include <string>
#include <tuple>

namespace {

using Word = intptr_t;
using Function = Word (*)(Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word);

Word WordOf(Napi::Value value) {
  bool lossless;
  if (value.IsBigInt()) return value.As<Napi::BigInt>().Int64Value(&lossless);
  if (value.IsNumber()) return value.As<Napi::Number>().Int64Value();
  if (!value.IsTypedArray()) return 0;
  const auto array = value.As<Napi::TypedArray>();
  return reinterpret_cast<Word>(array.ArrayBuffer().Data()) + array.ByteOffset();
}

Napi::Value Call(const Napi::CallbackInfo& info) {
  static void* const egl = dlopen("libEGL.so.1", RTLD_NOW | RTLD_GLOBAL);
  if (!egl) throw Napi::Error::New(info.Env(), "There is no libEGL.so.1");
  const auto find = reinterpret_cast<Function (*)(const char*)>(dlsym(egl, "eglGetProcAddress"));
  const std::string name = info[0].ToString();
  const Function function = find(name.c_str());
  if (!function) throw Napi::Error::New(info.Env(), "There is no " + name);
  std::array<Word, 11> words;
  for (size_t i = 0; i < words.size(); ++i) words[i] = WordOf(info[i + 1]);
  return Napi::BigInt::New(info.Env(), int64_t{std::apply(function, words)});
}

Napi::Object Initialize(Napi::Env env, Napi::Object exports) {
  exports["call"] = Napi::Function::New(env, Call);
  return exports;
}

}  // namespace

NODE_API_MODULE(gl, Initialize)
