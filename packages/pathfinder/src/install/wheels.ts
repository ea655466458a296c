import { compareVersions, majorOf } from '../version.js';
import { FIRST_WITH_NVFATBIN } from './releases.js';

export interface Wheel {
  readonly name: string;
  /** Version specifiers, best first. The next is tried if the index has no match. */
  readonly versions: readonly string[];
  /** Compiling and linking can do without it. */
  readonly optional?: true;
}

/**
 * NVIDIA's wheels that make up a release. Those that have a second choice come first, so that pip
 * misses them before it has downloaded the large ones.
 */
export function wheelsOf(version: string): Wheel[] {
  const [major, minor] = [majorOf(version), Number(version.split('.')[1])];
  const since = (release: string): boolean => compareVersions(version, release) >= 0;
  const same = `==${version}.*`;
  const notOlder = [same, `>=${version},<${major + 1}`];
  const wheel = (name: string, versions = [same]): Wheel => ({
    name: `nvidia-${name}${major === 12 ? '-cu12' : ''}`,
    versions,
  });

  // cuFile numbers itself: 1.15 came with CUDA 13.0, and each release adds one.
  const cufile = major === 12 ? '' : `>=1.15,<1.${16 + minor}`;
  // From CUDA 13.3, CCCL's own version follows the major: 13.3.4 is CCCL 3.4, of CUDA 13.4.
  const cccl = since('13.3') ? `==13.3.${minor}.*` : same;
  return [
    ...(since(FIRST_WITH_NVFATBIN)
      ? [{ ...wheel('nvfatbin', notOlder), optional: true } as const]
      : []),
    { ...wheel('cufile', [cufile]), optional: true },
    wheel('nvjitlink', notOlder),
    wheel('cuda-runtime'),
    wheel('cuda-cccl', [cccl]),
    // In CUDA 12, NVVM, libdevice and the crt headers are part of nvcc's wheel.
    ...(major === 12 ? [wheel('cuda-nvcc')] : [wheel('cuda-crt'), wheel('nvvm')]),
    wheel('cuda-nvrtc'),
  ];
}
