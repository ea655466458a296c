import { checkString } from '../common/checks.js';
import { withCode, wrongValue } from '../common/errors.js';
import type { Steps } from '../common/steps.js';
import { Gpu, initialize, meansNoGpu } from '../context/gpu.js';

export function checkArch(what: string, value: unknown): string {
  const arch = checkString(what, value);
  if (!/^(sm|compute)_\d{1,4}[af]?$/.test(arch)) throw wrongValue(what, "like 'sm_90'", arch);
  return arch;
}

/** The `sm_` spelling, for machine code. Core uses it throughout. */
export function realArch(arch: string): string {
  return arch.replace('compute', 'sm');
}

/** The `compute_` spelling, for PTX. */
export function virtualArch(arch: string): string {
  return arch.replace('sm', 'compute');
}

/** Such as 90 for `'sm_90a'`. */
export function archNumber(arch: string): number {
  return Number(/\d+/.exec(arch)?.[0]);
}

let defaultArch: string | undefined;

/** For `cuda-ts compile`, which imports the user's kernels where there may be no GPU. */
export function setDefaultArch(arch: string): void {
  defaultArch = realArch(arch);
}

/** The architectures that were asked for, or else that of device 0. */
export function* resolveArchs(archs: readonly string[] | undefined): Steps<readonly string[]> {
  if (archs !== undefined) return archs;
  if (defaultArch !== undefined) return [defaultArch];
  try {
    yield* initialize();
    return [Gpu.get(0).arch];
  } catch (cause) {
    if (!meansNoGpu(cause)) throw cause;
    const message = "There is no GPU to take the architecture from. Name one: { arch: 'sm_90' }";
    throw withCode('ERR_ARCH_REQUIRED', new TypeError(message, { cause }));
  }
}

export function* resolveOneArch(archs: readonly string[] | undefined): Steps<string> {
  const [arch = '', ...others] = yield* resolveArchs(archs);
  if (others.length > 0) {
    throw wrongValue('arch', "a single one, except for a Program's target 'fatbin'", archs);
  }
  return realArch(arch);
}
