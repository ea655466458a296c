// Lets a kernel fail and leave the device usable. As a kernel's last parameter, the launch supplies
// it.
#ifndef CUDA_TS_CHECKS_H
#define CUDA_TS_CHECKS_H

namespace cuda_ts {

// Pass it on by reference, since a copy counts its failures apart.
struct checks {
  // Shows the compile that this parameter is for the launch to supply.
  typedef checks __cts_checks;

  // Makes the stream's next wait reject with a RangeError. The message begins with the error's
  // code, and `a` and `b` replace its first two `{}`. The thread goes on, but ends at its 65,536th
  // failure, so that a loop which has run off an array cannot spin for ever.
  __device__ __forceinline__ void fail(const char* message, double a = 0, double b = 0) {
    if (++failures == 1) report(shared, message, a, b);
    if (failures == 65536) asm volatile("exit;");
  }

 private:
  enum { empty, claimed, written };

  // In host memory. src/execution/failure-record.ts reads it.
  struct record {
    unsigned state;
    double a, b;
    char message[488];
  };

  record* shared;
  unsigned failures;

  // It is static so that `this` does not escape, which would move the struct out of registers.
  static __device__ __noinline__ void report(record* to, const char* message, double a, double b) {
    volatile record* out = to;
    // An atomic across the bus is slow, so few threads get as far as trying one.
    if (out->state != empty) return;
    unsigned lower_lanes;
    asm("mov.u32 %0, %%lanemask_lt;" : "=r"(lower_lanes));
    if (__activemask() & lower_lanes) return;
    if (atomicCAS(&to->state, empty, claimed) != empty) return;

    out->a = a;
    out->b = b;
    unsigned length = 0;
#pragma unroll 1
    for (; length < sizeof to->message - 1 && message[length]; length++) {
      out->message[length] = message[length];
    }
    out->message[length] = 0;
    __threadfence_system();
    out->state = written;
  }
};

}  // namespace cuda_ts

#endif
