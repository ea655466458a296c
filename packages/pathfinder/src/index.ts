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
export { CudaNotFoundError } from './errors.js';
export {
  findBinary,
  findBitcode,
  findHeaders,
  findLibrary,
  findStaticLibrary,
  findToolkits,
  selectToolkit,
} from './find.js';
export * from './install/index.js';
export { cacheDirectory, requestedMajor } from './settings.js';
export type * from './types.js';
