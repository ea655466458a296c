/**
 * Locates the CUDA driver and toolkits without loading them, and installs a toolkit.
 * @packageDocumentation
 */
export type {
  BinaryName,
  BitcodeName,
  ComponentName,
  DriverLibraryName,
  HeadersName,
  LibraryName,
  StaticLibraryName,
  ToolkitLibraryName,
} from './catalogue.js';
export { findDriver } from './driver.js';
export { CudaNotFoundError, InstallError, type InstallErrorCode } from './errors.js';
export {
  findBinary,
  findBitcode,
  findHeaders,
  findLibrary,
  findStaticLibrary,
  findToolkits,
  selectToolkit,
} from './find.js';
export { installCondaPackages, installToolkit, type CondaOptions } from './install/install.js';
export { cacheDirectory, requestedMajor } from './settings.js';
export type * from './types.js';
