import { startNode } from '../harness/processes.js';
import { type Case, ours, type Suite } from '../harness/suite.js';

const fewer = 'a tenth';

/** How many of each are alive for us. */
export const populations = { buffers: 50_000, streams: 1000, nodes: 2000, waits: 1000 };

type Operation = [name: string, title: string, calls: number];

function among(crowd: string, batches: number, operations: readonly Operation[]): Case[] {
  return operations.map(([name, title, calls]) => ({
    name,
    title: `${crowd}: ${title}`,
    unit: 'ns',
    calls,
    warmUpBatches: batches / 2,
    timedBatches: batches,
    targets: [{ of: fewer, times: 1.25 }],
  }));
}

const { buffers, streams, nodes, waits } = populations;

export const scaling: Suite = {
  name: 'scaling',
  title: 'With ten times as much alive',
  needsGpu: true,
  cases: [
    ...among(`${buffers} buffers`, 40, [
      ['buffersAllocate', 'allocate and close', 500],
      ['buffersReplace', 'close the oldest and allocate', 5000],
      ['buffersLaunch', 'launch', 200],
      ['buffersUpload', 'upload', 50],
    ]),
    ...among(`${streams} streams`, 40, [
      ['streamsCreate', 'create and close', 50],
      ['streamsLaunch', 'launch', 200],
      ['streamsWait', 'launch and wait', 50],
      ['streamsAllocate', 'allocate and close', 500],
      ['streamsShare', 'launch on a buffer that all have used', 100],
    ]),
    ...among(`${nodes} nodes`, 30, [
      ['nodesAdd', 'add one', 50],
      ['nodesChange', "change one's arguments", 200],
      ['nodesSwitch', 'turn one off or on', 200],
      ['nodesReplay', 'replay one kernel that keeps as many buffers', 100],
    ]),
    ...among(`${waits} waits on one stream`, 14, [
      ['waitsAbort', 'start and abort', 50],
      ['waitsShort', 'from the end of short work to its wait', 20],
    ]),
    ...among(`${waits} waits, a stream each`, 14, [
      ['spreadWaitsAbort', 'start and abort', 50],
      ['spreadWaitsShort', 'from the end of short work to its wait', 20],
    ]),
  ],
  start: () => [startNode(fewer, 'scaling', ['10']), startNode(ours, 'scaling', ['1'])],
};
