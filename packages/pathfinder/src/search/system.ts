/** All that depends on the operating system goes through here, so tests can supply their own. */
export const system = {
  platform: process.platform,
  arch: process.arch,
  path: (absolute: string): string => absolute,
  /** Slow, so only for Windows, which has no list to read as a file. */
  reportedLibraries: (): string[] =>
    (process.report.getReport() as { sharedObjects: string[] }).sharedObjects,
};

export const onWindows = (): boolean => system.platform === 'win32';
export const onArm = (): boolean => system.arch === 'arm64';
