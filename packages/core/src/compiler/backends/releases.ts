// Which release of CUDA each backend is from. It is read from files, so no toolkit library is loaded.
import { cuDriverGetVersion } from '@cuda-ts/bindings/driver';
import { findLibrary, type FoundLibrary } from '@cuda-ts/pathfinder';
import { unlessCode } from '../../common/errors.js';
import { formatRelease } from '../../context/driver-release.js';
import type { Variant } from '../formats/contents.js';

const libraryNames = {
  NVRTC: 'nvrtc',
  NVVM: 'nvvm',
  nvJitLink: 'nvJitLink',
  nvFatbin: 'nvfatbin',
} as const;

export type Tool = keyof typeof libraryNames;

// Only libraries that were found are cached, since a missing one may yet be installed.
const found = new Map<Tool, FoundLibrary>();

export function libraryOf(tool: Tool): FoundLibrary {
  const library = found.get(tool) ?? findLibrary(libraryNames[tool]);
  found.set(tool, library);
  return library;
}

export function unlessMissing<T>(find: () => T): T | undefined {
  return unlessCode('ERR_CUDA_NOT_FOUND', find);
}

/** Such as `'13.2'`. */
export function releaseOf(backend: Tool | 'driver'): string {
  if (backend !== 'driver') return (libraryOf(backend).version ?? '').split('.', 2).join('.');
  return formatRelease(cuDriverGetVersion());
}

export function isOlder(version: string, than: string): boolean {
  const [own, other] = [version.split('.').map(Number), than.split('.').map(Number)];
  const first = other.findIndex((number, i) => number !== own[i]);
  return first >= 0 && (own[first] ?? -1) < (other[first] ?? 0);
}

/** Releases by the LTO-IR version that they write. In a fatbin only the container's version, 1.x, shows. */
const ltoirReleases: Partial<Record<string, string>> = {
  '1.57': '12.0 or 12.1',
  '1.59': '12.2',
  '1.61': '12.4',
  '1.62': '12.6',
  '1.64': '12.8 or 12.9',
  '1.65': '13.0',
  '1.66': '13.1 or 13.2',
  '1.67': '13.3 or later',
  '2.51': '12.0',
  '2.53': '12.1',
  '2.58': '12.2',
  '2.71': '12.4',
  '2.84': '12.6',
  '2.89': '12.8',
  '2.93': '12.9',
  '2.98': '13.0',
  '2.107': '13.1',
  '2.114': '13.2',
  '2.115': '13.3',
  '2.120': '13.4',
};

/** PTX 8.0 came with CUDA 12.0, and they kept in step except that 12.6 added no version. */
export function ptxRelease(version: string): string | undefined {
  const [major = 0, minor = 0] = version.split('.').map(Number);
  if (major !== 8 && major !== 9) return undefined;
  return `${major + 4}.${major === 8 && minor > 5 ? minor + 1 : minor}`;
}

/** Such as `'PTX 9.2, from CUDA 13.2'`. */
export function describeVersion({ form, version = '' }: Variant): string {
  const release = form === 'ptx' ? ptxRelease(version) : ltoirReleases[version];
  const words = [form === 'ptx' ? 'PTX' : 'LTO-IR', version].join(' ').trim();
  return release ? `${words}, from CUDA ${release}` : words;
}
