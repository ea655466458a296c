// Leaves the destructors of thread-locals to glibc, which runs them before any exit handler.
// A libstdc++ that was built for an old glibc runs them as one more exit handler instead, and the
// guard in instance.cc would come after NVRTC's, which free what a running compile is using.
#include <cxxabi.h>

#ifdef __GLIBC__
extern "C" int __cxa_thread_atexit_impl(void (*destroy)(void*), void* object, void* library);

extern "C" int __cxxabiv1::__cxa_thread_atexit(void (*destroy)(void*), void* object,
                                               void* library) noexcept {
  return __cxa_thread_atexit_impl(destroy, object, library);
}
#endif
