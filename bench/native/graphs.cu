// C linkage, so that every contender can find them by name.
extern "C" {

__global__ void accumulate(const unsigned* amount, unsigned* total, unsigned long long factor) {
  *total += *amount * static_cast<unsigned>(factor);
}

static __device__ unsigned long long nanoseconds() {
  unsigned long long now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
}

// Holds its stream until the host has counted up to `turn`, and never for more than two seconds.
// Once one has given up, the later ones of its row do not wait at all.
__global__ void gate(const unsigned* opened, unsigned turn, unsigned* passed) {
  if (*passed != turn - 1) return;
  const unsigned long long end = nanoseconds() + 2000000000;
  while (*static_cast<const volatile unsigned*>(opened) < turn) {
    if (nanoseconds() > end) return;
  }
  ++*passed;
}
}
