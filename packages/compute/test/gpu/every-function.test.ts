// What holds for all functions: graphs, several streams, and an into that overlaps an input.
import { StridedMemoryView } from '@cuda-ts/core';
import { test } from 'vitest';
import { describeOnGpu } from '../../../../test/gpu.js';
import { typeOf } from '../support/dtypes.js';
import { everyCall } from '../support/every-call.js';
import { arrayOf, sizeOf } from '../support/host-array.js';
import { newView, upload, write } from '../support/layouts.js';
import { arraysOf, expectedOf, Findings, takesInto, testStream, Trial } from '../support/trial.js';

// One block's worth, and many tiles.
const samples = [...everyCall(100), ...everyCall(40_003)];

describeOnGpu('every function', () => {
  test('replays in a graph, on the inputs of each run', async () => {
    const [stream, findings] = [testStream(), new Findings()];
    for (const { make, tolerance } of samples) {
      // Not as a broadcast, which could not take the next values.
      using trial = new Trial(stream, make(), ({ dtype, shape }) => newView(stream, dtype, shape));
      await findings.add(trial, async () => {
        using definition = stream.capture((builder) => void trial.start(builder));
        using graph = definition.instantiate();
        for (let run = 0; run < 3; run++) {
          const call = make();
          for (const [i, array] of arraysOf(call).entries())
            write(stream, trial.inputs[i][1], array);
          graph.launch(stream);
          const fault = await trial.faultAgainst(expectedOf(call), { tolerance });
          if (fault) return `in run ${run}: ${fault}`;
        }
        return undefined;
      });
    }
    findings.expectNone();
  });

  test('can be called again with other contiguous arrays of the same shapes', async () => {
    const [stream, findings] = [testStream(), new Findings()];
    const dense = (array) => {
      const view = newView(stream, array.dtype, array.shape, 'dense');
      write(stream, view, array);
      return view;
    };
    for (const { make, tolerance } of samples) {
      for (let turn = 0; turn < 4; turn++) {
        const call = make();
        const expected = expectedOf(call);
        using trial = new Trial(stream, call, dense);
        if (turn >= 2 && takesInto(call))
          trial.into = newView(stream, expected.dtype, expected.shape, 'dense');
        await findings.add(trial, () => {
          trial.start();
          return trial.faultAgainst(expected, { tolerance });
        });
      }
    }
    findings.expectNone();
  });

  test('runs on several streams at once', async () => {
    const [home, findings] = [testStream(), new Findings()];
    const streams = Array.from({ length: 4 }, () => home.device.createStream());
    for (const { make, tolerance } of everyCall(70_001)) {
      const calls = streams.map(() => make());
      // The inputs come from another stream, and the results are read there.
      const trials = calls.map((call) => new Trial(home, call));
      for (const [i, trial] of trials.entries()) trial.start(streams[i]);
      for (const [i, each] of trials.entries()) {
        using trial = each;
        await findings.add(trial, () => trial.faultAgainst(expectedOf(calls[i]), { tolerance }));
      }
    }
    for (const stream of streams) stream.close();
    findings.expectNone();
  });
});

/** Where an into lies in memory that starts with an input, in its own elements. */
const overlaps = {
  'at its start': (shape) => ({ shape }),
  'one element on': (shape) => ({ shape, offset: 1 }),
  backwards: (shape) => ({
    shape,
    offset: sizeOf(shape) - 1,
    strides: shape.map((_, axis) => -sizeOf(shape.slice(axis + 1))),
  }),
};

const bytesOf = ({ dtype, shape }) => sizeOf(shape) * typeOf(dtype).size;

describeOnGpu('an into that overlaps an input', () => {
  test.for(Object.entries(overlaps))('%s gets the right answer', async ([, layoutOf]) => {
    const [stream, findings] = [testStream(), new Findings()];
    for (const { make, tolerance } of samples) {
      const call = make();
      if (!takesInto(call)) continue;
      const expected = expectedOf(call);
      for (const [victim, array] of arraysOf(call).entries()) {
        const buffer = stream.allocate(Math.max(bytesOf(array), bytesOf(expected)) + 16);
        const input = StridedMemoryView.from(buffer, { dtype: array.dtype, shape: array.shape });
        write(stream, input, array);
        using trial = new Trial(stream, call, (_, i) => (i === victim ? input : undefined));
        trial.into = StridedMemoryView.from(buffer, {
          dtype: expected.dtype,
          ...layoutOf(expected.shape),
        });
        await findings.add(`over input ${victim}: ${String(trial)}`, async () => {
          trial.start();
          return trial.faultAgainst(expected, { tolerance, isIntoShared: true });
        });
      }
    }
    findings.expectNone();
  });

  test('may be the values or the indices of a scatter', async () => {
    const [stream, findings, length] = [testStream(), new Findings(), 40_003];
    const permutation = (step) =>
      arrayOf(
        'int32',
        Array.from({ length }, (_, i) => (i * step) % length),
      );
    for (const victim of [0, 1]) {
      const inputs = [permutation(7), permutation(101)];
      const call = ['scatter', ...inputs, { into: inputs[victim] }];
      const shared = upload(stream, inputs[victim]);
      using trial = new Trial(stream, call, (array) =>
        array === inputs[victim] ? shared : undefined,
      );
      await findings.add(trial, async () => {
        trial.start();
        return trial.faultAgainst(expectedOf(call));
      });
    }
    findings.expectNone();
  });
});
