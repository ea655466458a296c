// The types of the module that `cuda-ts compile` makes of kernels.cu, for a check with no toolkit.
import type { ArgumentsOf, Kernel, ObjectCode } from '@cuda-ts/core';

declare const code: ObjectCode;
export default code;
export const saxpy: Kernel<ArgumentsOf<['float32', 'const float32*', 'float32*', 'uint64']>>;
