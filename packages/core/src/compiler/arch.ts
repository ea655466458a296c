import { checkString } from '../common/checks.js';
import { withCode, wrongValue } from '../common/errors.js';
import type { Steps } from '../common/steps.js';
import { Gpu, initialize, meansNoGpu } from '../context/gpu.js';

/** Returns it in the `sm_` spelling. The target decides which one a backend gets. */
export function checkArch(value: unknown): string {
  const arch = checkString('arch', value);
  if (!/^(sm|compute)_\d+[af]?$/.test(arch)) throw wrongValue('arch', "like 'sm_90'", arch);
  return arch.replace('compute', 'sm');
}

/** The architecture that was asked for, or else that of device 0. */
export function* resolveArch(arch: string | undefined): Steps<string> {
  if (arch !== undefined) return arch;
  try {
    yield* initialize();
    return Gpu.get(0).arch;
  } catch (cause) {
    if (!meansNoGpu(cause)) throw cause;
    const message = "There is no GPU to take the architecture from. Name one: { arch: 'sm_90' }";
    throw withCode('ERR_ARCH_REQUIRED', new TypeError(message, { cause }));
  }
}
