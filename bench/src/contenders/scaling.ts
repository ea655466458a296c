// Both sides of suites/scaling.ts. The argument says by how much to divide what is alive.
import { populations } from '../suites/scaling.js';
import { amongBuffers } from './scaling/buffers.js';
import { amongNodes } from './scaling/nodes.js';
import { amongStreams } from './scaling/streams.js';
import { amongWaits } from './scaling/waits.js';
import { serve } from './serve.js';

const divisor = Number(process.argv[2]);

await serve({
  ...amongBuffers(populations.buffers / divisor),
  ...amongStreams(populations.streams / divisor),
  ...amongNodes(populations.nodes / divisor),
  ...amongWaits(populations.waits / divisor),
});
