// Preloaded, this counts the heap's blocks, and the allocations that code in one range of addresses
// asks for. The addons have their own operator new, so theirs all come from inside them. It is a
// Node addon too.
#include <napi.h>

#include <atomic>

extern "C" {
void* __libc_malloc(size_t);
void* __libc_calloc(size_t, size_t);
void* __libc_realloc(void*, size_t);
void* __libc_memalign(size_t, size_t);
void __libc_free(void*);
}

namespace {

std::atomic<uint64_t> start, end, count;
std::atomic<int64_t> blocks;

void Note(void* caller) {
  ++blocks;
  const auto address = reinterpret_cast<uint64_t>(caller);
  if (address >= start && address < end) ++count;
}

// Takes the range and a function, and returns the count while that runs.
Napi::Value CountDuring(const Napi::CallbackInfo& info) {
  bool lossless;
  count = 0;
  start = info[0].As<Napi::BigInt>().Uint64Value(&lossless);
  end = info[1].As<Napi::BigInt>().Uint64Value(&lossless);
  info[2].As<Napi::Function>().Call({});
  end = 0;
  return Napi::Number::New(info.Env(), count);
}

Napi::Value CountBlocks(const Napi::CallbackInfo& info) {
  return Napi::Number::New(info.Env(), blocks);
}

Napi::Object Initialize(Napi::Env env, Napi::Object exports) {
  exports["countDuring"] = Napi::Function::New(env, CountDuring);
  exports["countBlocks"] = Napi::Function::New(env, CountBlocks);
  return exports;
}

}  // namespace

#define NOTED(call) (Note(__builtin_return_address(0)), call)

extern "C" {
void* malloc(size_t size) noexcept { return NOTED(__libc_malloc(size)); }
void* calloc(size_t number, size_t size) noexcept { return NOTED(__libc_calloc(number, size)); }
void* realloc(void* block, size_t size) noexcept {
  if (block) --blocks;
  return NOTED(__libc_realloc(block, size));
}
void free(void* block) noexcept {
  if (block) --blocks;
  __libc_free(block);
}
void* aligned_alloc(size_t unit, size_t size) noexcept {
  return NOTED(__libc_memalign(unit, size));
}
int posix_memalign(void** out, size_t unit, size_t size) noexcept {
  return (*out = NOTED(__libc_memalign(unit, size))) ? 0 : ENOMEM;
}
}

NODE_API_MODULE(allocations, Initialize)
