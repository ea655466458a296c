import type { ComponentName, Toolkit } from '@cuda-ts/pathfinder';
import { isOlder } from '../../compiler/backends/releases.js';

/** What core takes from a toolkit. */
export const parts = {
  nvrtc: 'NVRTC',
  nvJitLink: 'nvJitLink',
  nvvm: 'NVVM',
  nvfatbin: 'nvFatbin',
  'bitcode:device': 'libdevice',
  'headers:cudart': "the runtime's headers",
  'headers:cccl': "CCCL's headers",
} as const satisfies Partial<Record<ComponentName, string>>;

export function partsOfRelease(version: string): (keyof typeof parts)[] {
  const names = Object.keys(parts) as (keyof typeof parts)[];
  return names.filter((name) => name !== 'nvfatbin' || !isOlder(version, '12.4'));
}

export function hasAllParts({ version, components }: Toolkit): boolean {
  return partsOfRelease(version).every((name) => components.includes(name));
}
