import { CATALOGUE, isPart } from '../catalogue/index.js';
import type { ComponentName, OptionalName } from '../catalogue/names.js';
import { componentsAdded, optionalNamed } from '../catalogue/optional.js';
import { asMajor, compareVersions, majorOf } from '../version.js';
import { FIRST_WITH_NVFATBIN, hasCufile } from './releases.js';

export interface Wheel {
  readonly name: string;
  /** Version specifiers, best first. The next is tried if the index has no match. */
  readonly versions: readonly string[];
  /** Compiling and linking can do without it. */
  readonly optional?: true;
}

export function hasWheel(name: OptionalName, version: string): boolean {
  const { provides, wheelsSince = 12 } = optionalNamed(name);
  const isPackaged = provides.some((each) => CATALOGUE[each].product.wheel !== undefined);
  return isPackaged && majorOf(version) >= wheelsSince;
}

/** A library with numbers of its own is held to the ABI that is searched for, the rest to the release. */
function wheelOf(name: ComponentName, version: string): Wheel[] {
  const { product, abi } = CATALOGUE[name];
  const major = asMajor(majorOf(version));
  const series = (isPart(name) ? undefined : abi?.[major][0]) ?? version;
  return product.wheel ? [{ name: product.wheel(major), versions: [`==${series}.*`] }] : [];
}

/**
 * NVIDIA's wheels that make up a release. Those that have a second choice come first, so that pip
 * misses them before it has downloaded the large ones.
 */
export function wheelsOf(version: string, optional: readonly OptionalName[] = []): Wheel[] {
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
  // pip is told to follow no dependencies, so the catalogue's are followed here.
  const added = componentsAdded(optional);
  const wheels: Wheel[] = [
    ...(since(FIRST_WITH_NVFATBIN)
      ? [{ ...wheel('nvfatbin', notOlder), optional: true } as const]
      : []),
    ...(hasCufile(version) ? [{ ...wheel('cufile', [cufile]), optional: true } as const] : []),
    // The newest cuSPARSE, say, needs the newest nvJitLink.
    wheel('nvjitlink', added.includes('nvJitLink') ? notOlder.slice(1) : notOlder),
    wheel('cuda-runtime'),
    wheel('cuda-cccl', [cccl]),
    // In CUDA 12, NVVM, libdevice and the crt headers are part of nvcc's wheel.
    ...(major === 12 ? [wheel('cuda-nvcc')] : [wheel('cuda-crt'), wheel('nvvm')]),
    wheel('cuda-nvrtc'),
    ...added.flatMap((name) => wheelOf(name, version)),
  ];
  return wheels.filter(
    ({ name }, index) => wheels.findIndex((each) => each.name === name) === index,
  );
}
