import type { Steps } from '../common/steps.js';
import type { CheckedOptions } from './options/table.js';
import type { CodeParts } from './parts.js';

/** The compile of CUDA C++ that some code came from. */
export interface Origin {
  readonly source: string;
  readonly options: CheckedOptions;
  /** With the same name expressions, and `changes` to the options. */
  compileAgain(target: LoadableTarget, changes: CheckedOptions): Steps<CodeParts>;
}

/** The forms that can be loaded. */
export type LoadableTarget = 'cubin' | 'ptx' | 'fatbin';
