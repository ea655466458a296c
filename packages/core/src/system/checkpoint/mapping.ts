// Which GPU takes the place of which, in a restore.
import type { CUcheckpointGpuPair } from '@cuda-ts/bindings/driver';
import { findDriver, requestedMajor } from '@cuda-ts/pathfinder';
import { isRecord } from '../../common/checks.js';
import { notSupported, wrongType, wrongValue } from '../../common/errors.js';
import { bareUuid } from '../spelling.js';

function checkUuid(what: string, text: unknown, seen: Set<string>): Uint8Array {
  if (typeof text !== 'string') throw wrongType(what, "a GPU's UUID", text);
  const uuid = bareUuid(text);
  if (!uuid) throw wrongValue(what, "a GPU's UUID", text);
  if (seen.has(uuid)) throw wrongValue(what, 'a different GPU', text);
  seen.add(uuid);
  return Buffer.from(uuid.replaceAll('-', ''), 'hex');
}

export function checkMapping(mapping: unknown = {}): CUcheckpointGpuPair.Init[] {
  if (!isRecord(mapping)) throw wrongType('gpuMapping', 'an object from UUID to UUID', mapping);
  const [sources, targets] = [new Set<string>(), new Set<string>()];
  const pairs = Object.entries(mapping).map(([from, to]) => ({
    oldUuid: checkUuid('Each key of gpuMapping', from, sources),
    newUuid: checkUuid('Each value of gpuMapping', to, targets),
  }));
  // To an older driver these are reserved bytes, which it may pass over without a word.
  if (pairs.length > 0 && (requestedMajor() === 12 || (findDriver()?.cudaMajor ?? 13) < 13)) {
    throw notSupported('gpuMapping needs driver 580 and the CUDA 13 bindings');
  }
  return pairs;
}
