// Reduces along an axis. Which thread takes which element follows from the shape alone, and no
// atomics are used, so a float result is the same on every run and on every GPU.
// The program defines `Reducer`, `state_bytes`, `threads`, and `packs` for each thread and step.
#include "tile.cuh"

using State = Reducer::State;
using Result = Reducer::Result;
static_assert(sizeof(State) <= state_bytes);

// Each result is of `length` elements. If those are cut into parts, their states go to `partials`
// for reduce_partials.
struct Output {
  void *results, *partials;
  const void* initial;
  Index length;
  int parts;

  INLINE void finish(const Reducer& reducer, Index index, State state) const {
    if (initial) state = reducer.combine(start_of(reducer, initial), state);
    ((Result*)results)[index] = reducer.finish(state, 0, length);
  }

  INLINE void put(const Reducer& reducer, Index index, int part, State state) const {
    if (parts == 1)
      finish(reducer, index, state);
    else
      ((State*)partials)[index * parts + part] = state;
  }
};

#define OUTPUT_PARAMETERS \
  void *results, void *partials, const void *initial, double correction, Index length, int parts
#define OUTPUT \
  Output { results, partials, initial, length, parts }

// Gives the first of each `lanes` neighbours the state of them all. CUB's WarpReduce would need
// that number at compile time, and makes no promise of order.
INLINE State combine_lanes(const Reducer& reducer, State state, int lanes) {
#pragma unroll
  for (int distance = 1; distance < 32; distance *= 2) {
    if (distance >= lanes) break;
    const State next = shuffle_words(
        state, [&](unsigned word) { return __shfl_down_sync(all_lanes, word, distance); });
    if ((lane_id() & (2 * distance - 1)) == 0) state = reducer.combine(state, next);
  }
  return state;
}

// The same for any power of two up to the whole block.
INLINE State combine_group(const Reducer& reducer, State state, int group) {
  __shared__ State of_warp[threads / 32];
  state = combine_lanes(reducer, state, min(group, 32));
  if (group <= 32) return state;
  if (lane_id() == 0) of_warp[warp_id()] = state;
  __syncthreads();
  const bool takes_one = (threadIdx.x & (group - 1)) < group / 32;
  state = takes_one ? of_warp[warp_id() + lane_id()] : reducer.identity();
  return combine_lanes(reducer, state, group / 32);
}

// For an input of shape [rows, length]. A group of 2^group_bits threads takes a part of a row, and
// each of the group's warps `span` elements of that. Only groups that fill a block share a row.
template <class AnyLayout>
INLINE void reduce_part_of_row(const Input& input, const AnyLayout& layout, const Reducer& reducer,
                               const Output& output, Index rows, int span, int group_bits) {
  const Index length = output.length;
  const int parts = output.parts;
  const int group = 1 << group_bits, member = threadIdx.x & (group - 1), lanes = min(group, 32);
  const Index row = parts == 1 ? thread_index() >> group_bits : blockIdx.x / parts;
  const int part = blockIdx.x % parts, step = lanes * pack;
  // Where order does not count, a row's warps take turns, so that memory is read in one sweep.
  const int warps = max(group / 32, 1), stride = packs * step;
  const Index own = (Index)part * warps + member / 32;
  const Index advance = Reducer::is_commutative ? (Index)parts * warps * stride : stride;
  Index index = own * (Reducer::is_commutative ? stride : span) + member % 32 * pack;

  State state = reducer.identity();
  const auto take = [&](const Tile<packs>& tile, auto count) {
    // Starting afresh keeps the chains of additions short, and so the rounding errors small.
    State fresh = reducer.identity();
#pragma unroll
    for (int u = 0; u < packs; u++) {
      State own = Reducer::is_commutative ? fresh : reducer.identity();
#pragma unroll
      for (int i = 0; i < pack; i++) {
        if (i >= count(u)) continue;
        const Value value =
            input.evaluate(tile.packs[u], i, row * length + index + u * step + i, reducer.checks);
        own = reducer.append(own, value, unsigned(u * step + i));
      }
      if constexpr (Reducer::is_commutative) {
        fresh = own;
      } else {
        own = combine_lanes(reducer, own, lanes);
        if (member % 32 == 0) fresh = reducer.combine(fresh, own);
      }
    }
    state = reducer.combine(state, reducer.counted_from(fresh, index));
    index += advance;
  };

  int done = 0;
  // Most tiles are whole and aligned, and get a loop that tests no element and loads one ahead.
  const Index last = length - (stride - step + pack);
  if (is_same<AnyLayout, Contiguous> && Reducer::is_commutative && row < rows && index <= last &&
      Tile<packs>::is_aligned(input, layout, row * length + index, step)) {
    Tile<packs> next(input, row * length + index, step);
#pragma unroll 1
    for (bool has_next = true; has_next;) {
      const Tile<packs> tile = next;
      has_next = (done += stride) < span && index + advance <= last;
      if (has_next) next = Tile<packs>(input, row * length + index + advance, step);
      take(tile, [](int) { return pack; });
    }
  }
#pragma unroll 1
  for (; done < span; done += stride) {
    const int left = row < rows ? at_most(length - index, stride) : 0;
    const auto count = [&](int u) { return min(left - u * step, pack); };
    take(Tile<packs>(input, layout, row * length + index, step, count), count);
  }
  state = combine_group(reducer, state, group);
  if (member == 0 && row < rows) output.put(reducer, row, part, state);
}

// With no call for strides it needs fewer registers, and with no layout less of the host's time.
__global__ __launch_bounds__(threads, least_blocks) void reduce_contiguous_rows(
    INPUT_PARAMETERS OUTPUT_PARAMETERS, Index rows, int span, int group_bits, checks checks) {
  reduce_part_of_row(INPUT, Contiguous{}, {checks, correction}, OUTPUT, rows, span, group_bits);
}

__global__ __launch_bounds__(threads) void reduce_rows(INPUT_PARAMETERS OUTPUT_PARAMETERS,
                                                       Index rows, int span, int group_bits,
                                                       LAYOUT_PARAMETER, checks checks) {
  // The compiler can then drop the loads for contiguous arrays.
  __builtin_assume(layout.rank > 0);
  reduce_part_of_row(INPUT, layout, {checks, correction}, OUTPUT, rows, span, group_bits);
}

// For an input of shape [matrices, length, width]. A block is 2^across_bits threads across, each
// with a pack of columns, and each of the threads below one another takes `span` rows.
__global__ __launch_bounds__(threads,
                             column_blocks) void reduce_columns(INPUT_PARAMETERS OUTPUT_PARAMETERS,
                                                                Index matrices, Index width,
                                                                int span, int across_bits,
                                                                LAYOUT_PARAMETER, checks checks) {
  __shared__ State of_thread[threads];
  const Input input = INPUT;
  const Reducer reducer{checks, correction};
  const int across = 1 << across_bits, down = threads >> across_bits;
  const int y = threadIdx.x >> across_bits;
  // Blocks that run together read the same rows.
  const unsigned blocks_across = gridDim.x / parts;
  const int part = blockIdx.x / blocks_across;
  const Index x = (Index)(blockIdx.x % blocks_across) * across + (threadIdx.x & (across - 1));
  const Index packs_across = (width + pack - 1) / pack;
  const Index matrix = x / packs_across, column = (x - matrix * packs_across) * pack;
  const int columns = matrix < matrices ? at_most(width - column, pack) : 0;
  // Where order does not count, the threads take turns, so that a narrow matrix is read in one
  // sweep.
  const int row_step = Reducer::is_commutative ? down : 1;
  const Index first_row = (Index)part * down * span + (Reducer::is_commutative ? y : y * span);
  const int rows = at_most((length - first_row + row_step - 1) / row_step, span);

  State states[pack];
#pragma unroll
  for (State& state : states) state = reducer.identity();
#pragma unroll 1
  for (int done = 0; done < rows; done += packs) {
    const Index row = first_row + done * row_step;
    const Index first = (matrix * length + row) * width + column, step = row_step * width;
    const auto count = [&](int u) { return done + u < rows ? columns : 0; };
    const Tile<packs> tile(input, layout, first, step, count);
    with_count<packs>(count, [&](auto count) {
#pragma unroll
      for (int i = 0; i < pack; i++) {
        State fresh = reducer.identity();
#pragma unroll
        for (int u = 0; u < packs; u++) {
          if (i >= count(u)) continue;
          const Value value = input.evaluate(tile.packs[u], i, first + u * step + i, checks);
          fresh = reducer.append(fresh, value, unsigned(u * row_step));
        }
        states[i] = reducer.combine(states[i], reducer.counted_from(fresh, row));
      }
    });
  }

#pragma unroll
  for (int i = 0; i < pack; i++) {
#pragma unroll 1
    for (int distance = 1; distance < down; distance *= 2) {
      const int place = y & (2 * distance - 1);
      if (place == distance) of_thread[threadIdx.x] = states[i];
      __syncthreads();
      if (place == 0)
        states[i] = reducer.combine(states[i], of_thread[threadIdx.x + distance * across]);
      __syncthreads();
    }
    if (y == 0 && i < columns) OUTPUT.put(reducer, matrix * width + column + i, part, states[i]);
  }
}

// A group of 2^group_bits threads combines the parts of one result.
__global__ __launch_bounds__(threads) void reduce_partials(OUTPUT_PARAMETERS, Index count,
                                                           int group_bits, checks checks) {
  constexpr int batch = sizeof(State) <= 16 ? 8 : 2;
  const Reducer reducer{checks, correction};
  const int group = 1 << group_bits, member = threadIdx.x & (group - 1);
  const Index index = thread_index() >> group_bits;
  const int each = (parts + group - 1) >> group_bits;
  const int left = index < count ? at_most(parts - member * each, each) : 0;
  const State* own = (const State*)partials + index * parts + member * each;

  State state = reducer.identity();
#pragma unroll 1
  for (int done = 0; done < left; done += batch) {
    State loaded[batch];
#pragma unroll
    for (int i = 0; i < batch; i++)
      loaded[i] = done + i < left ? own[done + i] : reducer.identity();
#pragma unroll
    for (int i = 1; i < batch; i++) loaded[0] = reducer.combine(loaded[0], loaded[i]);
    state = reducer.combine(state, loaded[0]);
  }
  state = combine_group(reducer, state, group);
  if (member == 0 && index < count) OUTPUT.finish(reducer, index, state);
}
