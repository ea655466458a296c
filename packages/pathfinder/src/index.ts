/**
 * Locates the CUDA driver and toolkits without loading them, and installs a toolkit.
 * @packageDocumentation
 */
export { supportedNames } from './catalogue/index.js';
export type * from './catalogue/names.js';
export { optionalNames } from './catalogue/optional.js';
export { findDriver } from './driver.js';
export { CudaNotFoundError } from './errors.js';
export {
  findBinary,
  findBitcode,
  findHeaders,
  findInclude,
  findLibrary,
  findNvcc,
  findStaticLibrary,
  findToolkits,
  selectedMajor,
  selectToolkit,
} from './find.js';
export * from './install/index.js';
export { hostSystem, type HostSystem } from './search/host.js';
export { VISUAL_RUNTIME_INSTALL } from './search/visual-runtime.js';
export { cacheDirectory, requestedMajor, toolkitsDirectory } from './settings.js';
export { shell, type Shell } from './shell.js';
export { requestedRoot, survey } from './survey.js';
export type * from './types.js';
