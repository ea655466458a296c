import { cuDriverGetVersion } from '@cuda-ts/bindings/driver';
import { notSupported } from '../common/errors.js';

/** `'13.2'` of 13020, as the driver and NVML number their CUDA. */
export function formatRelease(version: number): string {
  return `${Math.floor(version / 1000)}.${Math.floor((version % 1000) / 10)}`;
}

/**
 * Core runs on any driver for CUDA 12.0, so whatever came later asks here first. An older driver
 * would only call the request invalid, or ignore a field that it does not know.
 */
export function requireDriver(release: `${12 | 13}.${number}`, what: string): void {
  const [major, minor] = release.split('.').map(Number) as [number, number];
  const version = cuDriverGetVersion();
  if (version >= major * 1000 + minor * 10) return;
  const own = formatRelease(version);
  throw notSupported(`${what} needs a driver for CUDA ${release}, but this one is for ${own}`);
}
