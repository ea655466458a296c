// The threads of a block take turns. Each runs until it ends, or has to wait for the others.
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

#undef __shared__
#define __shared__ static
// The results go to stdout.
#define printf(...) fprintf(stderr, __VA_ARGS__)

inline ucontext_t scheduler, contexts[1024];
inline bool has_ended[1024];
inline unsigned long arrivals;

struct barrier {
  unsigned waiting, round;

  void wait(unsigned count) {
    const unsigned own = round;
    arrivals++;
    if (++waiting == count) waiting = 0, round++;
    while (round == own) swapcontext(&contexts[threadIdx.x], &scheduler);
  }
};

inline barrier block_barrier, warp_barriers[32];

inline void __syncthreads() { block_barrier.wait(blockDim.x); }
inline int __syncthreads_count(int) { return __syncthreads(), blockDim.x; }
inline void __syncwarp() { warp_barriers[threadIdx.x / 32].wait(32); }

/** `pick` gets the values of the warp's lanes. */
template <class T, class Pick>
auto exchange(T value, Pick pick) {
  static T values[1024];
  values[threadIdx.x] = value;
  __syncwarp();
  const auto picked = pick(values + threadIdx.x / 32 * 32);
  __syncwarp();
  return picked;
}

template <class T>
T __shfl_down_sync(unsigned, T value, unsigned distance) {
  const unsigned lane = threadIdx.x % 32 + distance % 32;
  return exchange(value, [=](const T* lanes) { return lane < 32 ? lanes[lane] : value; });
}

inline bool __any_sync(unsigned, bool condition) {
  return exchange(condition, [](const bool* lanes) { return memchr(lanes, 1, 32) != nullptr; });
}

template <class T>
T atomicAdd(T* place, T value) {
  const T old = *place;
  *place += value;
  return old;
}

inline void run_block(void (*thread)()) {
  constexpr size_t stack_size = 1 << 20;
  static char* const stacks = (char*)malloc(blockDim.x * stack_size);
  static void (*const body)() = thread;
  for (unsigned i = 0; i < blockDim.x; i++) {
    getcontext(&contexts[i]);
    contexts[i].uc_stack = {stacks + i * stack_size, 0, stack_size};
    contexts[i].uc_link = &scheduler;
    makecontext(&contexts[i], [] { body(), has_ended[threadIdx.x] = true; }, 0);
    has_ended[i] = false;
  }
  for (unsigned left = blockDim.x; left > 0;) {
    const unsigned long before = arrivals - left;
    for (threadIdx.x = 0; threadIdx.x < blockDim.x; threadIdx.x++) {
      if (has_ended[threadIdx.x]) continue;
      swapcontext(&scheduler, &contexts[threadIdx.x]);
      left -= has_ended[threadIdx.x];
    }
    if (arrivals - left == before) fputs("Some threads never reach a barrier.\n", stderr), exit(1);
  }
}
