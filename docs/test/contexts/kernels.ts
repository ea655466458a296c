import { compileWith } from './shared/saxpy.js';

export { x, y } from './shared/saxpy.js';
export { stream } from './shared/stream.js';
export const code = await compileWith();
export const saxpy = code.getKernel('saxpy');
