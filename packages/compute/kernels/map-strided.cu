// For any strides. It takes longer to compile than all the rest of a map.
#include "map.cuh"

__global__ __launch_bounds__(threads, sizeof(Input::Loaded) + sizeof(Value) <= 48
                                          ? 6
                                          : 1) void map_strided(INPUT_PARAMETERS void* output,
                                                                Index size, LAYOUT_PARAMETER,
                                                                checks checks) {
#pragma unroll 1
  for (int u = 0; u < packs; u++) {
    const Index position = first_of_thread() + u * step;
    if (position >= size) return;
    const int count = at_most(size - position, pack);
    const Place place(layout, position);
    const Input::Loaded loaded = load_at(INPUT, layout, place, position, count);
    store_at((Value*)output, layout, place, position, count,
             evaluate(INPUT, loaded, position, count, checks));
  }
}
