import type { ComponentName, Toolkit } from '@cuda-ts/pathfinder';

/** What core takes from a toolkit. nvFatbin is left out, as releases before 12.4 have none. */
export const parts = {
  nvrtc: 'NVRTC',
  nvJitLink: 'nvJitLink',
  nvvm: 'NVVM',
  'bitcode:device': 'libdevice',
  'headers:cudart': "the runtime's headers",
  'headers:cccl': "CCCL's headers",
} as const satisfies Partial<Record<ComponentName, string>>;

export const partNames = Object.keys(parts) as readonly (keyof typeof parts)[];

export function hasAllParts({ components }: Toolkit): boolean {
  return partNames.every((name) => components.includes(name));
}
