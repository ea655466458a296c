// Puts a trace's spans in order and in lanes, as both kinds of file need them.

import { checkInteger } from '../common/checks.js';
import { yieldToEventLoop, type Steps } from '../common/steps.js';
import { Lanes } from './lanes.js';
import type { Trace } from './trace.js';

export interface TraceLayout {
  /** The indexes of the spans by start, with the longer of two first. */
  readonly order: Uint32Array;
  /** By a span's index. */
  readonly lanes: Uint32Array;
  /** By a span's index. See {@link Lanes.rootOf}. */
  readonly roots: Uint32Array;
  /** By a track's index. */
  readonly laneCounts: readonly number[];
}

const sliceMs = 1;

/** A loop that lets the event loop turn. */
function* repeat(count: number, visit: (index: number) => void): Steps<void> {
  for (let index = 0; index < count;) {
    const deadline = performance.now() + sliceMs;
    do {
      const stop = Math.min(index + 256, count);
      while (index < stop) visit(index++);
    } while (index < count && performance.now() < deadline);
    yield* yieldToEventLoop();
  }
}

/** A stable merge sort of indexes, since the built-in sort cannot pause. */
function* sortedIndexes(
  count: number,
  isBefore: (a: number, b: number) => boolean,
): Steps<Uint32Array> {
  let from = new Uint32Array(count);
  let to = new Uint32Array(count);
  yield* repeat(count, (index) => (from[index] = index));
  for (let width = 1; width < count; width *= 2) {
    let [left, middle, right, end] = [0, 0, 0, 0];
    yield* repeat(count, (index) => {
      if (index === end) {
        left = index;
        right = middle = Math.min(index + width, count);
        end = Math.min(middle + width, count);
      }
      const takesRight =
        left === middle || (right < end && isBefore(from[right] as number, from[left] as number));
      to[index] = from[takesRight ? right++ : left++] as number;
    });
    [from, to] = [to, from];
  }
  return from;
}

/** Takes 36 bytes for each span, of which the result keeps 12. */
export function* layOut(trace: Trace): Steps<TraceLayout> {
  const count = trace.spanCount;
  const starts = new Float64Array(count);
  const ends = new Float64Array(count);
  const tracks = new Uint32Array(count);
  yield* repeat(count, (index) => {
    const { start, duration, track } = trace.spanAt(index);
    starts[index] = checkInteger("A span's start", start);
    // A span of no length still needs a place of its own.
    ends[index] = start + Math.max(checkInteger("A span's duration", duration), 1);
    tracks[index] = track;
  });

  const order = yield* sortedIndexes(count, (a, b) => {
    const later = (starts[a] as number) - (starts[b] as number);
    return later === 0 ? (ends[a] as number) > (ends[b] as number) : later < 0;
  });

  const lanesOfTracks = trace.tracks.map(() => new Lanes());
  const lanes = new Uint32Array(count);
  const roots = new Uint32Array(count);
  yield* repeat(count, (position) => {
    const index = order[position] as number;
    const ofTrack = lanesOfTracks[tracks[index] as number] as Lanes;
    const lane = ofTrack.place(starts[index] as number, ends[index] as number);
    lanes[index] = lane;
    roots[index] = ofTrack.rootOf(lane);
  });
  return { order, lanes, roots, laneCounts: lanesOfTracks.map((each) => each.count) };
}
