export { InstallError, type InstallErrorCode } from './errors.js';
export { installCondaPackages, installToolkit, type CondaOptions } from './install.js';
export type * from './types.js';
