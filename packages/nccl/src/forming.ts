// The ways to make a communicator, as steps.
import { cuInit } from '@cuda-ts/bindings/driver';
import { ncclGetVersion } from '@cuda-ts/bindings/nccl';
import { Device } from '@cuda-ts/core';
import {
  checkInteger,
  checkOneOf,
  debugMode,
  notSupported,
  wrongType,
  wrongValue,
} from '@cuda-ts/core/arguments';
import { callOn, perform, type Steps } from '@cuda-ts/core/steps';
import { placementIn } from './environment.js';
import { parseId } from './id.js';
import { checkVersion } from './library.js';
import { type Join, mostRanks } from './messages.js';
import { Rank } from './rank.js';
import type {
  ConnectOptions,
  JoinOptions,
  ShrinkOptions,
  SplitOptions,
  TimeoutOptions,
} from './types.js';
import { Watchdog } from './watchdog.js';

const [lowestInt, highestInt] = [-(2 ** 31), 2 ** 31 - 1];

const timeoutOf = ({ timeout = 300_000 }: TimeoutOptions): number =>
  checkInteger('timeout', timeout, 1, highestInt);

function* joinAs(
  device: Device,
  place: Pick<Join, 'meeting' | 'rank' | 'size'>,
  options: ConnectOptions,
): Steps<Rank> {
  const timeout = timeoutOf(options);
  const connect = checkOneOf('connect', options.connect ?? 'all', ['all', 'collectives'] as const);
  const settings = { ordinal: device.ordinal, connect, debug: debugMode() === 'on' };
  // This also makes the device's context, and loads the library that the watchdog then finds loaded.
  checkVersion(yield* callOn(device, ncclGetVersion));
  const forming = { type: 'join', ...place, ...settings, timeout } as const;
  return (yield* Rank.form(Watchdog.get(), device, forming)) as Rank;
}

export function* join(device: Device, options: JoinOptions): Steps<Rank> {
  if (!(device instanceof Device)) throw wrongType('device', 'a Device', device);
  const meeting = parseId(options.id);
  const size = checkInteger('size', options.size, 1, mostRanks);
  const rank = checkInteger('rank', options.rank, 0, size - 1);
  return yield* joinAs(device, { meeting, rank, size }, options);
}

export function* fromEnvironment(options: ConnectOptions): Steps<Rank> {
  const { localRank, ...place } = placementIn(process.env);
  yield* perform({ block: () => cuInit(0), start: () => cuInit.async(0) });
  // A launcher that binds GPUs shows each rank only its own.
  return yield* joinAs(Device.get(localRank % Device.count()), place, options);
}

function checkParent(parent: Rank, name: string): void {
  parent.checkOpen();
  if (parent.device.fault) throw parent.device.fault;
  if (!parent.isNative) return;
  throw notSupported(
    `${name} needs all ranks to be of cuda-ts, but this communicator has a native id. ` +
      'Have the ranks join another with a new id',
  );
}

export function split(
  parent: Rank,
  color: number | null,
  options: SplitOptions,
): Steps<Rank | undefined> {
  checkParent(parent, 'split');
  return Rank.form(parent.watchdog, parent.device, {
    type: 'split',
    parent: parent.key,
    color: color === null ? null : checkInteger('color', color, 0, highestInt),
    order: checkInteger('key', options.key ?? 0, lowestInt, highestInt),
    timeout: timeoutOf(options),
  });
}

export function* shrink(parent: Rank, options: ShrinkOptions): Steps<Rank> {
  checkParent(parent, 'shrink');
  const { exclude: given = [] } = options;
  if (!Array.isArray(given)) throw wrongType('exclude', 'an array of ranks', given);
  const ranks = Array.from(given, (rank) =>
    checkInteger('A rank in exclude', rank, 0, parent.size - 1),
  );
  if (ranks.includes(parent.rank)) {
    const advice = 'A rank that is left out calls close()';
    throw wrongValue('exclude', `without this rank, ${parent.rank}`, given, advice);
  }
  const exclude = [...new Set(ranks)].sort((a, b) => a - b);
  const forming = {
    type: 'shrink',
    parent: parent.key,
    exclude,
    timeout: timeoutOf(options),
  } as const;
  return (yield* Rank.form(parent.watchdog, parent.device, forming, () => parent.retire())) as Rank;
}
