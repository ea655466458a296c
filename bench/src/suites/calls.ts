// The host's time for one call. The first two are the bindings', and the rest core's.
import type { Case, Suite, Target } from '../harness/suite.js';
import { blocking, startOnGpu } from './on-gpu.js';

/** Few enough to fit the driver's queue, so that the host is timed and not the GPU. */
const callsPerBatch = 500;

function call(name: string, title: string, target?: Target, more: Partial<Case> = {}): Case {
  const targets = target ? [target] : [];
  const batches = { calls: callsPerBatch, warmUpBatches: 25, timedBatches: 75, batchesPerTurn: 5 };
  return { name, title, unit: 'ns', ...batches, targets, ...more };
}

/** For calls that queue nothing, and of which 500 would take no longer than waking up does. */
const longer = { calls: 5000, warmUpBatches: 10, timedBatches: 30 };

const nearC = (times: number): Target => ({ of: 'C', times });

const launchAndWait = call('launchAndWait', 'Launch and wait', nearC(1.04), {
  calls: 200,
  warmUpBatches: 100,
});

export const calls: Suite = {
  name: 'calls',
  title: 'Calls',
  needsGpu: true,
  cases: [
    // First, so that the other cases meet code that has seen many kinds of launch.
    call('launchMixed', 'Launch 32 kernels in turn', nearC(1.08)),
    call('launchNothing', 'Launch, no arguments', nearC(1.05)),
    call('launchSaxpy', 'Launch saxpy, 4 arguments', nearC(1.05)),
    call('launchPointers', 'Launch, 16 pointers', nearC(1.08)),
    call('launchInts', 'Launch, 512 ints', nearC(1.15), { calls: 100, timedBatches: 40 }),
    launchAndWait,
    blocking(launchAndWait),
    call('record', 'Record an event', { of: 'C', plus: 150 }, longer),
    call('allocate', 'Allocate and free 1 KiB', { of: 'CuPy', times: 1 }, longer),
    call('allocateArray', 'The same, as a typed array', undefined, longer),
    call('getDevice', '`cuCtxGetDevice`', { of: 'C', plus: 25 }, longer),
    call('encodeTensorMap', '`cuTensorMapEncodeTiled`', nearC(3), longer),
  ],
  start: () => startOnGpu('calls'),
};
