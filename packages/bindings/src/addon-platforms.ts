/** The platforms that have a package of addons, as `<process.platform>-<process.arch>`. */
export const addonPlatforms: readonly string[] = ['linux-x64', 'linux-arm64', 'win32-x64'];

export const hostPlatform = `${process.platform}-${process.arch}`;
export const onLinux = process.platform === 'linux';
export const onWindows = process.platform === 'win32';

export function addonPackageName(platform: string): string {
  return `@cuda-ts/bindings-${platform}`;
}
