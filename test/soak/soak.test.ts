// A server that uses every package runs for five minutes, or CUDA_TS_SOAK_SECONDS, while clients
// hang up, workers end and the device's memory runs out. The figures are the whole device's.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { Agent, request } from 'node:http';
import { arrayBuffer } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { Communicator } from '@cuda-ts/nccl';
import { expect, onTestFinished, test } from 'vitest';
import { sharingGpu } from '../../packages/nccl/test/support/ranks.js';
import { below, fraction, oneIn } from '../chance.js';
import { describeWithNccl, lacksMathLibraries } from '../gpu.js';
import { folderWith } from '../support.js';
import { isRight, pickRoute, routes } from './requests.js';

const seconds = Number(process.env.CUDA_TS_SOAK_SECONDS ?? 300);
const [rounds, warmUpRounds, clients] = [10, 3, 16];
const MiB = 2 ** 20;
/** In a round, by `trendOf`. */
const mostGrowth = { rss: 4 * MiB, malloc: MiB, heapUsed: MiB / 2, external: 2 ** 16 };

/** The median slope between any two samples. A single round is noisy by several megabytes. */
function trendOf(samples) {
  const slopes = samples.flatMap((last, j) =>
    samples.slice(0, j).map((first, i) => (last - first) / (j - i)),
  );
  return slopes.sort((a, b) => a - b)[slopes.length >> 1];
}

/** `ask` sends the server a command, and with none only waits for its reply. */
function startRanks() {
  const TEST_SOAK = JSON.stringify({ folder: folderWith(), id: Communicator.createId() });
  const printed = { stderr: '' };
  const [server, peer] = ['server.mjs', 'peer.mjs'].map((file, rank) => {
    const env = { ...process.env, ...sharingGpu(rank), TEST_SOAK };
    const options = { env, execArgv: ['--expose-gc', '--no-warnings'], silent: true };
    const child = fork(new URL(file, import.meta.url), options);
    onTestFinished(() => void child.kill('SIGKILL'));
    child.stderr.on('data', (text) => (printed.stderr += text));
    return child;
  });
  const ended = Promise.race([once(server, 'close'), once(peer, 'close')]).then((how) =>
    Promise.reject(new Error(`A rank has ended with ${how.join('')}:\n${printed.stderr}`)),
  );
  ended.catch(() => undefined);
  server.on('message', (message) =>
    'reply' in message ? server.emit('reply', message.reply) : peer.send(message),
  );
  async function ask(command?, argument?) {
    if (command) server.send({ command, argument });
    const [reply] = await Promise.race([once(server, 'reply'), ended]);
    return reply;
  }
  return { ask, printed };
}

/** Makes one request, and says in a few words how it went. */
async function outcomeOf(route, options) {
  const input = routes[route].input();
  const sent = request({ ...options, host: '127.0.0.1', method: 'POST', path: `/${route}` });
  try {
    const [response] = await once(sent.end(new Uint8Array(input.buffer)), 'response');
    const body = await arrayBuffer(response);
    if (response.statusCode === 200) {
      return isRight(route, input, new Float32Array(body)) ? 'right' : `a wrong ${route}`;
    }
    const { code, message } = JSON.parse(Buffer.from(body).toString());
    if (code && code === routes[route].error) return 'right';
    return code === 'CUDA_ERROR_OUT_OF_MEMORY' ? 'out of memory' : `${route}: ${code}: ${message}`;
  } catch (error) {
    return options.signal.aborted ? 'aborted' : `${route}: ${error.message}`;
  }
}

/** Keeps the clients busy while `work` runs, and adds their outcomes to a tally. */
async function underLoad(port, tally, work) {
  const agent = new Agent({ keepAlive: true });
  let isOver = false;
  const loops = Array.from({ length: clients }, async () => {
    while (!isOver) {
      const aborter = new AbortController();
      // From a millisecond to a second, to meet each route at any of its steps.
      const timer = oneIn(4) ? setTimeout(() => aborter.abort(), 1000 ** fraction()) : undefined;
      const outcome = await outcomeOf(pickRoute(), { port, agent, signal: aborter.signal });
      clearTimeout(timer);
      tally[outcome] = (tally[outcome] ?? 0) + 1;
    }
  });
  await work().finally(() => (isOver = true));
  await Promise.all(loops);
  agent.destroy();
}

describeWithNccl('a server of all the packages', () => {
  const timeout = 1000 * (seconds + 180);
  test('gives no wrong answer, and its memory stays flat', { timeout }, async ({ skip }) => {
    skip(lacksMathLibraries(), 'A math library is missing');
    const { ask, printed } = startRanks();
    const port = await ask();
    await ask('fillStaging');
    const tallies = { usual: {}, short: {} };
    const samples = [];
    const share = (part) => sleep((1000 * seconds * part) / rounds);
    for (let round = 0; round < rounds; round++) {
      await underLoad(port, tallies.usual, () => share(0.85));
      await underLoad(port, tallies.short, async () => {
        await ask('hoard', 2 ** (16 + below(10)));
        await share(0.15);
        await ask('release');
      });
      samples.push(await ask('measure'));
      console.log(JSON.stringify(samples.at(-1)));
    }
    console.log(tallies);

    expect(printed.stderr).toBe('');
    expect(Object.keys(tallies.usual).sort()).toEqual(['aborted', 'right']);
    expect(Object.keys(tallies.short).sort()).toEqual(['aborted', 'out of memory', 'right']);
    const warm = samples.slice(warmUpRounds - 1);
    expect(warm.map(({ pool }) => pool)).toEqual(warm.map(() => 0));
    // Hundreds of workers have ended by then. Idle threads of ours last for some seconds.
    expect.soft(warm.at(-1).descriptors - warm[0].descriptors).toBeLessThanOrEqual(8);
    expect.soft(warm.at(-1).threads - warm[0].threads).toBeLessThanOrEqual(24);
    expect.soft(warm.at(-1).device - warm[0].device).toBeLessThanOrEqual(8 * MiB);
    for (const [name, most] of Object.entries(mostGrowth)) {
      expect.soft(trendOf(warm.map((each) => each[name])), name).toBeLessThanOrEqual(most);
    }
  });
});
