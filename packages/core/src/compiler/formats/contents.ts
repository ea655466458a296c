import { withCode } from '../../common/errors.js';
import type { Parameter } from '../parameter.js';

/** What a cubin or PTX defines. */
export interface Contents {
  readonly kernels: readonly Entry[];
  /** The functions and variables that no other linked unit may define too. */
  readonly exclusiveSymbols: readonly string[];
  /** Whether a linker can take it. */
  readonly relocatable: boolean;
}

export interface Entry {
  readonly symbol: string;
  /** Several units may define it, as with an instantiated template. */
  readonly weak: boolean;
  readonly parameters: readonly Parameter[] | undefined;
}

export function invalidCode(problem: string): TypeError {
  return withCode('ERR_INVALID_CODE', new TypeError(problem));
}
